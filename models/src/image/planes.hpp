#pragma once

#include <optional>

#include "sepset/graph/grid/image_view.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {

// An image as [channel][pixel]. A vector may be read from its last pixel.
struct Planes {
  Planes(const GridShape& size, std::size_t count);

  [[nodiscard]] float* operator[](std::size_t channel) { return &values[channel * shape.pixels()]; }
  [[nodiscard]] const float* operator[](std::size_t channel) const {
    return &values[channel * shape.pixels()];
  }
  [[nodiscard]] ImageView view() const& {
    return {values.data(), shape, channels, ChannelOrder::first};
  }

  GridShape shape;
  std::size_t channels;
  Buffer<float> values;
};

// Three channels are taken for sRGB and become CIELAB. Any others are scaled so that, as there,
// white is 100. Throws, naming the pixel, for a value that is not finite.
[[nodiscard]] Planes perceived_colours(const ImageView& image, std::optional<double> white,
                                       const ThreadPool& pool);

}  // namespace sepset
