#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/grid/image_view.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {

// An image or a volume that owns its memory, laid out as [pixel][channel].
class Image {
 public:
  Image() = default;
  // With the values unset. Throws if they do not fit in memory.
  Image(ElementType type, GridShape shape, std::size_t channels = 1);

  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] const GridShape& shape() const { return shape_; }
  [[nodiscard]] std::size_t channels() const { return channels_; }

  // Throws unless T is the image's type.
  template <class T>
  [[nodiscard]] std::span<T> values() {
    require_type(element_type<T>());
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  [[nodiscard]] ImageView view() const& { return {bytes_.data(), type_, shape_, channels_}; }
  [[nodiscard]] ImageView view() const&& = delete;

 private:
  void require_type(ElementType type) const;

  ElementType type_ = ElementType::uint8;
  GridShape shape_;
  std::size_t channels_ = 0;
  Buffer<std::byte> bytes_;
};

// The value that stands for full brightness. It is 255 for 8 bits, and 1 for floats that do not
// pass 2. Otherwise it is the least of 2^8, 2^10, ... 2^16, less one, that no value passes, as
// 16-bit files often hold fewer bits.
[[nodiscard]] double white_level(const ImageView& image);

using Colour = std::array<std::uint8_t, 3>;  // Red, green and blue.
using Palette = std::vector<Colour>;

// The colours of PASCAL VOC: black, dark red, green, olive and so on.
[[nodiscard]] Palette default_palette(std::size_t labels);

// A label at each pixel.
struct LabelMap {
  GridShape shape;
  Assignment labels;
  Palette palette;  // Of the labels, if they have colours of their own.

  [[nodiscard]] ImageView view() const& { return {labels, shape}; }
  [[nodiscard]] ImageView view() const&& = delete;
};

// In scribbles, the value of a pixel that no stroke covers.
inline constexpr State unmarked = 0xffff'ffff;

// The image in 8-bit RGB, with each region tinted and outlined in its label's colour. Regions
// whose colour is black are dimmed.
[[nodiscard]] Image overlay(const ImageView& image, const LabelMap& map);

}  // namespace sepset
