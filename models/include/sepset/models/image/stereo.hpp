#pragma once

#include <cstddef>

#include "sepset/graph/grid.hpp"
#include "sepset/graph/support/memory.hpp"

// The energies of the Middlebury benchmark (Szeliski and others, 2008) for a rectified pair. Label
// d matches the left pixel (x, y) to the right pixel (x - d, y).
namespace sepset {

// The defaults are those for Tsukuba. They assume values from 0 to 255.
struct StereoOptions {
  std::size_t disparities = 16;
  bool squared = false;   // Whether each channel's dissimilarity is squared.
  double max_cost = 765;  // Of a match, and the cost where x - d is outside the image.
  Compatibility compatibility = Compatibility::truncated_linear(2);
  double weight = 20;
  // An edge weighs `flat_factor` times as much if the squared distance between its colours in the
  // left image is below `flat_distance`.
  double flat_distance = 192;
  double flat_factor = 2;
  std::size_t threads = 0;  // 0: one per core.

  [[nodiscard]] static StereoOptions tsukuba() { return {}; }
  [[nodiscard]] static StereoOptions venus() {
    return {.disparities = 20,
            .squared = true,
            .max_cost = 256,
            .compatibility = Compatibility::truncated_quadratic(7),
            .weight = 50,
            .flat_factor = 1};
  }
};

// A match costs its dissimilarity by Birchfield and Tomasi (1998), summed over the channels. In
// images of integers, values between pixels are rounded down.
class StereoEnergy {
 public:
  StereoEnergy(const ImageView& left, const ImageView& right, StereoOptions options = {});

  [[nodiscard]] Grid grid() const&;  // A view of this object.
  [[nodiscard]] Grid grid() const&& = delete;

 private:
  GridShape shape_;
  StereoOptions options_;
  Buffer<float> costs_;    // [pixel][disparity]
  Buffer<float> weights_;  // [pixel][right, down]
};

}  // namespace sepset
