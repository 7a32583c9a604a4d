#include "sepset/graph/grid/pixel_marginals.hpp"

#include <algorithm>

namespace sepset {

PixelMarginals PixelMarginals::allocate(const GridShape& shape, std::size_t num_labels) {
  const std::size_t size = shape.pixels() * num_labels;
  require_memory(static_cast<double>(size) * sizeof(float),
                 "the marginals of an image that is " + shape.text());
  return {shape, num_labels, Buffer<float>(size)};
}

Assignment PixelMarginals::most_probable() const {
  Assignment labels(shape.pixels());
  for (std::size_t pixel = 0; pixel < labels.size(); ++pixel) {
    const std::span<const float> row = (*this)[pixel];
    labels[pixel] = static_cast<State>(std::ranges::max_element(row) - row.begin());
  }
  return labels;
}

}  // namespace sepset
