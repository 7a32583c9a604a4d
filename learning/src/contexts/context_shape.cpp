#include "sepset/learning/contexts/context_shape.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace sepset {
namespace {

// The numbers of the counts, from the highest down.
std::vector<std::uint32_t> by_falling(const std::vector<double>& counts) {
  std::vector<std::uint32_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t k) { return counts[k]; });
  return order;
}

}  // namespace

std::size_t Segmentation::longest_of_all() const {
  return longest.empty() ? 0 : std::ranges::max(longest);
}

std::vector<LabelPair> frequent_pairs(const Labelling& labelling,
                                      std::span<const std::size_t> starts, std::size_t most,
                                      double share) {
  const auto labels = static_cast<Label>(labelling.num_labels);
  require_memory(16.0 * labels * labels, "the pairs of labels");
  std::vector<double> counts(std::size_t{labels} * labels, 0);
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    for (std::size_t t = starts[s] + 1; t < starts[s + 1]; ++t) {
      if (labelling.is_known(t - 1) && labelling.is_known(t))
        counts[labelling.labels[t - 1] * labels + labelling.labels[t]] +=
            labelling.importance_of(s);
    }
  }
  constexpr std::size_t widest_vector = 16;  // With the column of the others, pairs fill it.
  std::vector<LabelPair> pairs;
  std::vector<double> partners(labels, 0);
  double wanted = share * std::accumulate(counts.begin(), counts.end(), 0.0);
  for (const std::uint32_t k : by_falling(counts)) {
    if (wanted < 0 && (pairs.size() + 1) % widest_vector == 0) break;
    wanted -= counts[k];
    if (pairs.size() == most || counts[k] == 0) break;
    pairs.push_back({k / labels, k % labels});
    ++partners[k / labels];
    ++partners[k % labels];
  }

  // A vector of states that is a square of the matrix of pairs is linked to few others, both ways.
  constexpr std::size_t side = 4;
  std::vector<std::size_t> rank(labels);
  for (std::size_t r = 0; const Label label : by_falling(partners)) rank[label] = r++;
  std::ranges::sort(pairs, {}, [&](LabelPair pair) {
    const std::size_t i = rank[pair.first];
    const std::size_t j = rank[pair.second];
    return std::tuple(i / side, j / side, i, j);
  });
  return pairs;
}

std::vector<std::size_t> usual_lengths(const Segmentation& segments, const Labelling& labelling,
                                       std::span<const std::size_t> starts, double share,
                                       std::size_t limit) {
  std::vector<std::vector<std::size_t>> seen(std::ranges::max(segments.types) + 1);
  for_each_segment(segments, labelling, starts, [&](auto /*sequence*/, auto begin, auto end) {
    seen[segments.types[labelling.labels[begin]]].push_back(end - begin);
  });
  std::vector<std::size_t> usual;
  for (std::vector<std::size_t>& lengths : seen) {
    if (lengths.empty()) lengths = {1};
    const auto beyond = static_cast<std::size_t>((1 - share) * static_cast<double>(lengths.size()));
    const auto last_within = lengths.end() - 1 - std::min(beyond, lengths.size() - 1);
    std::ranges::nth_element(lengths, last_within);
    usual.push_back(std::min(*last_within, limit));
  }
  return usual;
}

}  // namespace sepset
