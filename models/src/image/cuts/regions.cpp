#include "cuts/regions.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace sepset::interactive {
namespace {

// The best path found so far to each pixel.
class Paths {
 public:
  Paths(const Planes& colours, const Assignment& seeds, State label, float step)
      : colours_(colours), lows_(colours), highs_(colours), step_(step), walked_(seeds.size()) {
    for (const State seed : seeds) {
      lengths.push_back(seed == label ? 0 : std::numeric_limits<float>::infinity());
    }
  }

  void extend(std::size_t from, std::size_t to) {
    if (lengths[from] >= lengths[to]) return;
    float length = walked_[from] + step_;
    for (std::size_t c = 0; c < colours_.channels; ++c) {
      const float value = colours_[c][to];
      length +=
          (std::max(highs_[c][from], value) - std::min(lows_[c][from], value)) / colours_.channels;
    }
    if (length >= lengths[to]) return;
    lengths[to] = length;
    walked_[to] = walked_[from] + step_;
    for (std::size_t c = 0; c < colours_.channels; ++c) {
      lows_[c][to] = std::min(lows_[c][from], colours_[c][to]);
      highs_[c][to] = std::max(highs_[c][from], colours_[c][to]);
    }
  }

  std::vector<float> lengths;

 private:
  const Planes& colours_;
  Planes lows_;
  Planes highs_;
  float step_;
  std::vector<float> walked_;
};

}  // namespace

std::vector<std::uint32_t> find_regions(const GridShape& shape, const Assignment& labels) {
  std::vector<std::uint32_t> parents(labels.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::size_t p) {
    for (; parents[p] != p; p = parents[p]) parents[p] = parents[parents[p]];
    return static_cast<std::uint32_t>(p);
  };
  for_each_pair(shape, [&](std::size_t p, std::size_t q) {
    if (labels[p] != labels[q]) return;
    const auto [low, high] = std::minmax({root(p), root(q)});
    parents[high] = low;
  });
  for (std::uint32_t& parent : parents) parent = parents[parent];
  return parents;
}

// Two sweeps each way come close to the best paths (Zhang and others, 2015).
std::vector<float> barrier_distances(const Planes& colours, const Assignment& seeds, State label,
                                     float step) {
  const GridShape& shape = colours.shape;
  Paths paths(colours, seeds, label, step);
  const std::size_t last = shape.pixels() - 1;
  for (int sweep = 0; sweep < 4; ++sweep) {
    const auto at = [&](std::size_t p) { return sweep % 2 == 0 ? p : last - p; };
    for (std::size_t row = 0, p = 0; row < shape.rows(); ++row) {
      for (std::size_t x = 0; x < shape.width; ++x, ++p) {
        if (x > 0) paths.extend(at(p - 1), at(p));
        if (row % shape.height > 0) paths.extend(at(p - shape.width), at(p));
        if (row >= shape.height) paths.extend(at(p - shape.width * shape.height), at(p));
      }
    }
  }
  return std::move(paths.lengths);
}

}  // namespace sepset::interactive
