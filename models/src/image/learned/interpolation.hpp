#pragma once

#include <algorithm>
#include <vector>

#include "sepset/graph/grid/image_view.hpp"

namespace sepset::learned {

// Values at the centres of square cells, read bilinearly at every pixel.
class Interpolation {
 public:
  // The values are [cell][channel], and must outlive it.
  Interpolation(const GridShape& shape, std::size_t cell, const float* values, std::size_t channels)
      : height_(shape.height),
        cell_(cell),
        values_(values),
        channels_(channels),
        blended_(((shape.width - 1) / cell + 1) * channels) {
    for (std::size_t x = 0; x < shape.width; ++x) columns_.push_back(locate(x, shape.width));
  }

  // to[x * channels + channel]
  void read_row(std::size_t y, float* to) {
    blend(locate(y, height_), values_, blended_.size(), blended_.data());
    for (const Between& column : columns_) {
      blend(column, blended_.data(), channels_, to);
      to += channels_;
    }
  }

 private:
  struct Between {
    std::size_t before;
    std::size_t after;
    float share;  // Of `after`.
  };

  [[nodiscard]] Between locate(std::size_t pixel, std::size_t length) const {
    const std::size_t last = (length - 1) / cell_;
    const double place = std::clamp((pixel + 0.5) / cell_ - 0.5, 0.0, 1.0 * last);
    const auto before = static_cast<std::size_t>(place);
    return {before, std::min(before + 1, last), static_cast<float>(place - before)};
  }

  static void blend(Between at, const float* runs, std::size_t size, float* __restrict to) {
    const float* const before = runs + at.before * size;
    const float* const after = runs + at.after * size;
    for (std::size_t k = 0; k < size; ++k) to[k] = before[k] + at.share * (after[k] - before[k]);
  }

  std::size_t height_;
  std::size_t cell_;
  const float* values_;
  std::size_t channels_;
  std::vector<Between> columns_;
  std::vector<float> blended_;
};

}  // namespace sepset::learned
