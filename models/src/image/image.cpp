#include "sepset/models/image/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

bool is_on_outline(const LabelMap& map, std::size_t x, std::size_t y, std::size_t pixel) {
  const std::size_t width = map.shape.width;
  const auto differs = [&](std::size_t other) { return map.labels[other] != map.labels[pixel]; };
  return (x > 0 && differs(pixel - 1)) || (x + 1 < width && differs(pixel + 1)) ||
         (y > 0 && differs(pixel - width)) || (y + 1 < map.shape.height && differs(pixel + width));
}

}  // namespace

Image::Image(ElementType type, GridShape shape, std::size_t channels)
    : type_(type), shape_(shape), channels_(channels) {
  shape.check();
  const std::size_t plane = shape.pixels() * size_of(type);
  require_memory(static_cast<double>(plane) * static_cast<double>(channels),
                 "an image that is " + shape.text());
  bytes_.resize(plane * channels);
}

void Image::require_type(ElementType type) const {
  if (type == type_) return;
  throw Error(fmt::format("the image holds {}, not {}.", name_of(type_), name_of(type)));
}

double white_level(const ImageView& image) {
  if (image.type() == ElementType::uint8) return 255;
  std::vector<float> values(image.shape().width * image.channels());
  float brightest = 0;
  for (std::size_t row = 0; row < image.shape().rows(); ++row) {
    image.read_row(row, values.data());
    for (const float value : values) brightest = std::max(brightest, std::abs(value));
  }
  const bool is_float = image.type() >= ElementType::float16;
  if (is_float && brightest <= 2) return 1;
  // Resampling takes floats a little past white.
  const double reached = is_float ? brightest / 2 : brightest;
  for (const double white : {255, 1023, 4095, 16'383, 65'535}) {
    if (reached <= white) return white;
  }
  return brightest;
}

Palette default_palette(std::size_t labels) {
  // The label's bits are dealt to the channels in turn, from the highest place down.
  Palette palette(labels);
  for (std::size_t label = 0; label < labels; ++label) {
    for (unsigned bit = 0; bit < 24; ++bit) {
      palette[label][bit % 3] |= ((label >> bit) & 1U) << (7 - bit / 3);
    }
  }
  return palette;
}

Image overlay(const ImageView& image, const LabelMap& map) {
  map.view().require_shape("the labels", image.shape());
  const std::size_t width = map.shape.width;
  const std::size_t channels = image.channels();
  const auto scale = static_cast<float>(255 / white_level(image));
  Palette palette = default_palette(std::max<std::size_t>(256, map.palette.size()));
  std::ranges::copy(map.palette, palette.begin());

  Image picture(ElementType::uint8, map.shape, 3);
  std::uint8_t* out = picture.values<std::uint8_t>().data();
  std::vector<float> values(width * channels);
  for (std::size_t row = 0; row < map.shape.rows(); ++row) {
    image.read_row(row, values.data());
    for (std::size_t x = 0, pixel = row * width; x < width; ++x, ++pixel) {
      const Colour& colour = palette[map.labels[pixel] % palette.size()];
      const bool is_outline =
          colour != Colour{} && is_on_outline(map, x, row % map.shape.height, pixel);
      for (std::size_t c = 0; c < 3; ++c) {
        const float value = scale * values[x * channels + (channels < 3 ? 0 : c)];
        const float shown = is_outline ? 2.0F * colour[c] : (value + colour[c]) / 2;
        *out++ = shown > 0 ? static_cast<std::uint8_t>(std::min(shown, 255.0F)) : 0;
      }
    }
  }
  return picture;
}

}  // namespace sepset
