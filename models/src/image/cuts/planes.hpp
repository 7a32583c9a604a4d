#pragma once

#include <span>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/grid/image_view.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset::interactive {

// Floats with a plane for each channel.
struct Planes {
  GridShape shape;
  std::size_t channels = 0;
  Buffer<float> values;

  Planes(const GridShape& size, std::size_t count)
      : shape(size), channels(count), values(size.pixels() * count) {}

  std::span<float> operator[](std::size_t channel) {
    return {values.data() + channel * shape.pixels(), shape.pixels()};
  }
  std::span<const float> operator[](std::size_t channel) const {
    return {values.data() + channel * shape.pixels(), shape.pixels()};
  }
  [[nodiscard]] ImageView view() const { return {values, shape, channels, ChannelOrder::first}; }
};

// The part of an image that has that size and starts at (x, y). Unless the image has 8 bits, its
// range is stretched to that of 0 to 255. Throws, naming the pixel, for a value that is not finite.
[[nodiscard]] Planes read_colours(const ImageView& image, const GridShape& size, std::size_t x = 0,
                                  std::size_t y = 0);

// Half the length along each axis, rounded up.
[[nodiscard]] GridShape halved(const GridShape& shape);
[[nodiscard]] Planes halved(const Planes& planes);
// Repeats each value over the pixels of `shape` that it covers.
[[nodiscard]] Planes doubled(const Planes& half, const GridShape& shape);

// Calls visit(pixel, the pixel of halved(shape) that covers it).
template <class Visit>
void for_each_with_parent(const GridShape& shape, Visit visit) {
  const GridShape coarse = halved(shape);
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    const std::size_t parents = coarse.pixel(0, row % shape.height / 2, row / shape.height / 2);
    for (std::size_t x = 0; x < shape.width; ++x) visit(row * shape.width + x, parents + x / 2);
  }
}

}  // namespace sepset::interactive
