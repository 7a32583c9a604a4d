#pragma once

#include <cstddef>
#include <span>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/grid/image_view.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {

// A distribution over the labels at each pixel.
struct PixelMarginals {
  GridShape shape;
  std::size_t num_labels = 0;
  Buffer<float> probabilities;  // [pixel][label]

  // With the probabilities unset. Throws if they do not fit in memory.
  static PixelMarginals allocate(const GridShape& shape, std::size_t num_labels);

  [[nodiscard]] std::span<const float> operator[](std::size_t pixel) const {
    return {probabilities.data() + pixel * num_labels, num_labels};
  }
  [[nodiscard]] ImageView view() const { return {probabilities, shape, num_labels}; }

  // The likeliest label of each pixel; the lowest, in a tie.
  [[nodiscard]] Assignment most_probable() const;
};

}  // namespace sepset
