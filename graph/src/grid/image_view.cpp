#include "sepset/graph/grid/image_view.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

constexpr std::size_t max_channels = std::size_t{1} << 24;

struct Half {
  std::uint16_t bits;

  // The exponent and fraction go where a float has them; the product moves the exponent's bias.
  explicit operator float() const {
    const std::uint32_t sign = (bits & 0x8000U) << 16U;
    const std::uint32_t rest = (bits & 0x7fffU) << 13U;
    if ((bits & 0x7c00U) == 0x7c00U) return std::bit_cast<float>(sign | rest | 0x7f800000U);
    return std::bit_cast<float>(sign | rest) * 0x1p112F;
  }
  explicit operator double() const { return static_cast<float>(*this); }
};

// Calls visit(T{}) for the type's T.
template <class Visit>
auto with_element(ElementType type, Visit visit) {
  switch (type) {
    case ElementType::uint8:
      return visit(std::uint8_t{});
    case ElementType::uint16:
      return visit(std::uint16_t{});
    case ElementType::int16:
      return visit(std::int16_t{});
    case ElementType::int32:
      return visit(std::int32_t{});
    case ElementType::uint32:
      return visit(std::uint32_t{});
    case ElementType::int64:
      return visit(std::int64_t{});
    case ElementType::float16:
      return visit(Half{});
    case ElementType::float32:
      return visit(float{});
    default:
      return visit(double{});
  }
}

// to[i * to_step] = the element at from + i * from_step bytes.
template <class Real>
void convert(ElementType type, const std::byte* from, std::ptrdiff_t from_step, std::size_t count,
             Real* to, std::size_t to_step) {
  with_element(type, [&]<class T>(T /*element*/) {
    const auto element = [](const std::byte* place) {
      T value;
      std::memcpy(&value, place, sizeof(T));
      return static_cast<Real>(value);
    };
    if (from_step == sizeof(T) && to_step == 1) {  // Constant steps let the compiler use vectors.
      for (std::size_t i = 0; i < count; ++i) to[i] = element(from + i * sizeof(T));
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        to[i * to_step] = element(from + static_cast<std::ptrdiff_t>(i) * from_step);
      }
    }
  });
}

void check_extent(const GridShape& shape, std::size_t channels) {
  shape.check();
  if (channels == 0 || channels > max_channels) {
    throw Error(fmt::format("an image has {} channels, but must have from 1 to {}.", channels,
                            max_channels));
  }
}

Strides without_gaps(ElementType type, const GridShape& shape, std::size_t channels,
                     ChannelOrder order) {
  check_extent(shape, channels);
  const auto bytes = [&](std::size_t n) { return static_cast<std::ptrdiff_t>(n * size_of(type)); };
  const std::size_t x = order == ChannelOrder::last ? channels : 1;
  return {.channel = bytes(order == ChannelOrder::last ? 1 : shape.pixels()),
          .x = bytes(x),
          .y = bytes(x * shape.width),
          .z = bytes(x * shape.width * shape.height)};
}

std::ptrdiff_t times(std::size_t count, std::ptrdiff_t stride) {
  return static_cast<std::ptrdiff_t>(count) * stride;
}

}  // namespace

void GridShape::check() const {
  const double count =
      static_cast<double>(width) * static_cast<double>(height) * static_cast<double>(depth);
  if (count >= 1 && count <= max_pixels) return;
  throw Error(fmt::format("an image that is {} has {:.0f} pixels, but must have from 1 to {}.",
                          text(), count, max_pixels));
}

std::string GridShape::text() const {
  return depth == 1 ? fmt::format("{} wide and {} high", width, height)
                    : fmt::format("{} wide, {} high and {} deep", width, height, depth);
}

std::string GridShape::place(std::size_t pixel) const {
  const std::size_t x = pixel % width;
  const std::size_t row = pixel / width;
  return depth == 1 ? fmt::format("pixel (x={}, y={})", x, row)
                    : fmt::format("voxel (x={}, y={}, z={})", x, row % height, row / height);
}

std::string_view name_of(ElementType type) {
  constexpr std::array names = {"uint8", "uint16",  "int16",   "int32",  "uint32",
                                "int64", "float16", "float32", "float64"};
  return names.at(static_cast<std::size_t>(type));
}

std::size_t size_of(ElementType type) {
  return with_element(type, [](auto element) { return sizeof(element); });
}

ImageView::ImageView(const void* data, ElementType type, GridShape shape, std::size_t channels,
                     Strides strides)
    : data_(static_cast<const std::byte*>(data)),
      type_(type),
      shape_(shape),
      channels_(channels),
      strides_(strides) {
  check_extent(shape, channels);
  if (data == nullptr) throw Error("the pointer to an image's data is null.");
}

ImageView::ImageView(const void* data, ElementType type, GridShape shape, std::size_t channels,
                     ChannelOrder order)
    : ImageView(data, type, shape, channels, without_gaps(type, shape, channels, order)) {}

void ImageView::check_size(std::size_t size, GridShape shape, std::size_t channels) {
  check_extent(shape, channels);
  if (size == shape.pixels() * channels) return;
  throw Error(fmt::format("an array has {} elements, but {} with {} channels makes {}.", size,
                          shape.text(), channels, shape.pixels() * channels));
}

void ImageView::require_shape(std::string_view what, const GridShape& shape,
                              std::size_t channels) const {
  if (shape_ == shape && (channels == 0 || channels == channels_)) return;
  const bool swapped =
      shape_ != shape && shape_.width == shape.height && shape_.height == shape.width;
  const bool moved = shape_ != shape && (channels_ == shape.width || channels_ == shape.height);
  const std::string_view hint = swapped ? " Are its width and height swapped?"
                                : moved ? " Are its channels on another axis?"
                                        : "";
  throw Error(fmt::format("{} must be {}{}, not {} with {} channels.{}", what, shape.text(),
                          channels == 0 ? "" : fmt::format(" with {} channels", channels),
                          shape_.text(), channels_, hint));
}

ImageView ImageView::slice_channels(std::size_t first, std::size_t count) const {
  if (first > channels_ || count > channels_ - first) {
    throw Error(fmt::format("{} channels from channel {} were asked of an image with {}.", count,
                            first, channels_));
  }
  return {data_ + times(first, strides_.channel), type_, shape_, count, strides_};
}

ImageView ImageView::crop(GridShape size, std::size_t x, std::size_t y, std::size_t z) const {
  size.check();
  const auto fits = [](std::size_t first, std::size_t count, std::size_t all) {
    return first <= all && count <= all - first;
  };
  if (!fits(x, size.width, shape_.width) || !fits(y, size.height, shape_.height) ||
      !fits(z, size.depth, shape_.depth)) {
    throw Error(fmt::format("a box {} at ({}, {}, {}) leaves an image that is {}.", size.text(), x,
                            y, z, shape_.text()));
  }
  return {row_start(z * shape_.height + y) + times(x, strides_.x), type_, size, channels_,
          strides_};
}

const std::byte* ImageView::row_start(std::size_t row) const {
  return data_ + times(row % shape_.height, strides_.y) + times(row / shape_.height, strides_.z);
}

double ImageView::at(std::size_t pixel, std::size_t channel) const {
  const std::byte* const place = row_start(pixel / shape_.width) +
                                 times(pixel % shape_.width, strides_.x) +
                                 times(channel, strides_.channel);
  double value = 0;
  convert(type_, place, 0, 1, &value, 1);
  return value;
}

template <class Real>
void ImageView::read_row(std::size_t row, Real* to) const {
  const std::byte* const from = row_start(row);
  if (strides_.x == times(channels_, strides_.channel)) {
    return convert(type_, from, strides_.channel, shape_.width * channels_, to, 1);
  }
  for (std::size_t c = 0; c < channels_; ++c) {
    convert(type_, from + times(c, strides_.channel), strides_.x, shape_.width, to + c, channels_);
  }
}

template <class Real>
void ImageView::read_planes(std::size_t row, Real* to, std::size_t stride) const {
  const std::byte* const from = row_start(row);
  for (std::size_t c = 0; c < channels_; ++c) {
    convert(type_, from + times(c, strides_.channel), strides_.x, shape_.width, to + c * stride, 1);
  }
}

template void ImageView::read_row(std::size_t, float*) const;
template void ImageView::read_row(std::size_t, double*) const;
template void ImageView::read_planes(std::size_t, float*, std::size_t) const;
template void ImageView::read_planes(std::size_t, double*, std::size_t) const;

}  // namespace sepset
