#include "sepset/models/image/stereo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {
namespace {

// A row as [channel][x], with the range of values within half a pixel of each.
struct Scanline {
  std::vector<float> values;
  std::vector<float> lows;
  std::vector<float> highs;

  Scanline(const ImageView& image, std::size_t row, std::string_view name)
      : values(image.shape().width * image.channels()), lows(values), highs(values) {
    const std::size_t width = image.shape().width;
    const bool is_integral = image.type() < ElementType::float16;
    const auto between = [&](float a, float b) {
      return is_integral ? std::floor((a + b) / 2) : (a + b) / 2;
    };
    image.read_planes(row, values.data(), width);
    for (std::size_t k = 0; k < values.size(); ++k) {
      const std::size_t x = k % width;
      if (!std::isfinite(values[k])) {
        throw Error(fmt::format("{} of the {} image is {}.", image.shape().place(row * width + x),
                                name, values[k]));
      }
      const float before = between(values[k], values[x > 0 ? k - 1 : k]);
      const float after = between(values[k], values[x + 1 < width ? k + 1 : k]);
      std::tie(lows[k], highs[k]) = std::minmax({values[k], before, after});
    }
  }

  // How far a value is from that range.
  [[nodiscard]] float distance(std::size_t k, float value) const {
    return std::max(0.0F, std::max(value - highs[k], lows[k] - value));
  }
};

void match_row(const Scanline& left, const Scanline& right, std::size_t width,
               const StereoOptions& options, float* costs) {
  const auto max_cost = static_cast<float>(options.max_cost);
  std::vector<float> sums(width);
  for (std::size_t d = 0; d < options.disparities; ++d) {
    std::ranges::fill(sums, 0);
    for (std::size_t plane = 0; plane < left.values.size(); plane += width) {
      for (std::size_t x = d; x < width; ++x) {
        const std::size_t k = plane + x;
        const float gap =
            std::min(right.distance(k - d, left.values[k]), left.distance(k, right.values[k - d]));
        sums[x] += options.squared ? gap * gap : gap;
      }
    }
    for (std::size_t x = 0; x < width; ++x) {
      costs[x * options.disparities + d] = x < d ? max_cost : std::min(sums[x], max_cost);
    }
  }
}

void weigh_row(const Scanline& row, const Scanline& below, std::size_t width,
               const StereoOptions& options, float* weights) {
  const auto weigh = [&](std::size_t x, const Scanline& other, std::size_t other_x) {
    float distance = 0;
    for (std::size_t plane = 0; plane < row.values.size(); plane += width) {
      const float gap = row.values[plane + x] - other.values[plane + other_x];
      distance += gap * gap;
    }
    return static_cast<float>(distance < options.flat_distance ? options.flat_factor : 1);
  };
  for (std::size_t x = 0; x < width; ++x) {
    weights[2 * x] = weigh(x, row, std::min(x + 1, width - 1));
    weights[2 * x + 1] = weigh(x, below, x);
  }
}

void check_input(const ImageView& left, const ImageView& right, const StereoOptions& options) {
  left.shape().check();
  if (left.shape().depth > 1) throw Error("stereo takes two images, not volumes.");
  right.require_shape("the right image, like the left,", left.shape(), left.channels());
  if (options.disparities == 0 || options.disparities > UnaryCosts::max_labels) {
    throw Error(fmt::format("there are {} disparities, but there must be from 1 to {}.",
                            options.disparities, UnaryCosts::max_labels));
  }
  if (!(options.max_cost >= 0)) {
    throw Error(fmt::format("max_cost is {}, but must be 0 or more.", options.max_cost));
  }
  require_memory(4.0 * left.shape().pixels() * (options.disparities + 2),
                 "the stereo costs of an image that is " + left.shape().text());
}

}  // namespace

StereoEnergy::StereoEnergy(const ImageView& left, const ImageView& right, StereoOptions options)
    : shape_(left.shape()), options_(std::move(options)) {
  check_input(left, right, options_);
  costs_.resize(shape_.pixels() * options_.disparities);
  weights_.resize(shape_.pixels() * 2);
  const std::size_t width = shape_.width;
  const ThreadPool pool(options_.threads);
  pool.for_ranges(shape_.height, [&](std::size_t, std::size_t first, std::size_t end) {
    if (first == end) return;
    Scanline row(left, first, "left");
    for (std::size_t y = first; y < end; ++y) {
      Scanline below(left, std::min(y + 1, shape_.height - 1), "left");
      match_row(row, Scanline(right, y, "right"), width, options_,
                &costs_[y * width * options_.disparities]);
      weigh_row(row, below, width, options_, &weights_[y * width * 2]);
      row = std::move(below);
    }
  });
}

Grid StereoEnergy::grid() const& {
  return {.unary = UnaryCosts::from_costs({costs_, shape_, options_.disparities}),
          .compatibility = options_.compatibility,
          .weight = options_.weight,
          .edge_weights = {weights_, shape_, 2}};
}

}  // namespace sepset
