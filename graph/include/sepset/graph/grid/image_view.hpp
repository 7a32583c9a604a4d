#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace sepset {

// The size of an image or a volume. Pixel (x, y, z) has the index (z * height + y) * width + x,
// and lies in row z * height + y.
struct GridShape {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t depth = 1;

  [[nodiscard]] std::size_t rows() const { return height * depth; }
  [[nodiscard]] std::size_t pixels() const { return width * rows(); }
  [[nodiscard]] std::size_t pixel(std::size_t x, std::size_t y, std::size_t z = 0) const {
    return (z * height + y) * width + x;
  }
  bool operator==(const GridShape&) const = default;

  // Throws unless there are from 1 to `max_pixels` pixels.
  void check() const;
  static constexpr std::size_t max_pixels = (std::size_t{1} << 31) - 1;

  [[nodiscard]] std::string text() const;                    // "640 wide and 480 high"
  [[nodiscard]] std::string place(std::size_t pixel) const;  // "pixel (x=3, y=7)"
};

// In the machine's byte order.
enum class ElementType { uint8, uint16, int16, int32, uint32, int64, float16, float32, float64 };
[[nodiscard]] std::string_view name_of(ElementType type);
[[nodiscard]] std::size_t size_of(ElementType type);

template <class T>
consteval ElementType element_type() {
  if (std::is_same_v<T, std::uint8_t>) return ElementType::uint8;
  if (std::is_same_v<T, std::uint16_t>) return ElementType::uint16;
  if (std::is_same_v<T, std::int16_t>) return ElementType::int16;
  if (std::is_same_v<T, std::int32_t>) return ElementType::int32;
  if (std::is_same_v<T, std::uint32_t>) return ElementType::uint32;
  if (std::is_same_v<T, std::int64_t>) return ElementType::int64;
  if (std::is_same_v<T, float>) return ElementType::float32;
  if (std::is_same_v<T, double>) return ElementType::float64;
  __builtin_unreachable();  // Stops the compiler: T is no ElementType.
}

// Bytes from an element to the next along each axis. They may be 0 or negative.
struct Strides {
  std::ptrdiff_t channel = 0;
  std::ptrdiff_t x = 0;
  std::ptrdiff_t y = 0;
  std::ptrdiff_t z = 0;
};

// How an array without gaps is laid out.
enum class ChannelOrder {
  last,   // [z][y][x][channel], as in OpenCV.
  first,  // [channel][z][y][x], as in PyTorch.
};

// An image or a volume in the caller's memory, which must outlive the view. Nothing is copied.
class ImageView {
 public:
  ImageView() = default;

  // `data` is channel 0 of pixel 0. It need not be aligned.
  ImageView(const void* data, ElementType type, GridShape shape, std::size_t channels,
            Strides strides);
  ImageView(const void* data, ElementType type, GridShape shape, std::size_t channels = 1,
            ChannelOrder order = ChannelOrder::last);

  template <class T>
  ImageView(const T* data, GridShape shape, std::size_t channels, Strides strides)
      : ImageView(data, element_type<T>(), shape, channels, strides) {}
  template <class T>
  ImageView(const T* data, GridShape shape, std::size_t channels = 1,
            ChannelOrder order = ChannelOrder::last)
      : ImageView(data, element_type<T>(), shape, channels, order) {}

  // Of a vector or a span, whose size is checked.
  template <class Array>
    requires requires(Array& array) { array.data() + array.size(); }
  ImageView(Array& array, GridShape shape, std::size_t channels = 1,
            ChannelOrder order = ChannelOrder::last)
      : ImageView(sized(array.data(), array.size(), shape, channels), shape, channels, order) {}

  [[nodiscard]] bool empty() const { return data_ == nullptr; }
  [[nodiscard]] const void* data() const { return data_; }
  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] const GridShape& shape() const { return shape_; }
  [[nodiscard]] std::size_t channels() const { return channels_; }
  [[nodiscard]] const Strides& strides() const { return strides_; }

  // Views of `count` channels, and of the box with that size whose first pixel is (x, y, z).
  [[nodiscard]] ImageView slice_channels(std::size_t first, std::size_t count = 1) const;
  [[nodiscard]] ImageView crop(GridShape size, std::size_t x, std::size_t y,
                               std::size_t z = 0) const;

  // One element. To read many, read rows.
  [[nodiscard]] double at(std::size_t pixel, std::size_t channel = 0) const;

  // Converts a row to float or double: to[x * channels() + channel].
  template <class Real>
  void read_row(std::size_t row, Real* to) const;
  // Likewise: to[channel * stride + x].
  template <class Real>
  void read_planes(std::size_t row, Real* to, std::size_t stride) const;

  // Throws, calling this view `what`, unless it has that shape and, if not 0, that many channels.
  void require_shape(std::string_view what, const GridShape& shape, std::size_t channels = 0) const;

 private:
  template <class T>
  static const T* sized(const T* data, std::size_t size, GridShape shape, std::size_t channels) {
    check_size(size, shape, channels);
    return data;
  }
  static void check_size(std::size_t size, GridShape shape, std::size_t channels);
  [[nodiscard]] const std::byte* row_start(std::size_t row) const;

  const std::byte* data_ = nullptr;
  ElementType type_ = ElementType::uint8;
  GridShape shape_;
  std::size_t channels_ = 0;
  Strides strides_;
};

}  // namespace sepset
