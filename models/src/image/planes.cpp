#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planes.cpp"
#include <fmt/core.h>
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>

#include "planes.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd-inl.hpp"
#include "sepset/models/image/image.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

using V = Vec<float>;

HWY_INLINE V power(V x, float exponent) {
  const V log = hn::Log(Tag<float>(), hn::Max(x, splat(1e-3F)));
  return hn::Exp(Tag<float>(), hn::Mul(log, splat(exponent)));
}

HWY_INLINE V linear_light(V percent) {
  const V curve = power(hn::MulAdd(percent, splat(1 / 105.5F), splat(5.5F / 105.5F)), 2.4F);
  return hn::IfThenElse(hn::Gt(percent, splat(4.045F)), curve, hn::Mul(percent, splat(1 / 1292.F)));
}

// CIELAB's f of one of X, Y and Z, relative to the white of D65.
HWY_INLINE V response(const V (&rgb)[3], float red, float green, float blue) {
  const V t = hn::MulAdd(rgb[0], splat(red),
                         hn::MulAdd(rgb[1], splat(green), hn::Mul(rgb[2], splat(blue))));
  return hn::IfThenElse(hn::Gt(t, splat(0.008856F)), power(t, 1 / 3.0F),
                        hn::MulAdd(t, splat(7.787F), splat(16 / 116.0F)));
}

// Three rows, of a padded() length.
void convert_to_lab(float* rows, std::size_t stride) {
  for (float* at = rows; at < rows + stride; at += lanes<float>) {
    const V rgb[] = {linear_light(load(at)), linear_light(load(at + stride)),
                     linear_light(load(at + 2 * stride))};
    const V x = response(rgb, 0.43395F, 0.37621F, 0.18984F);
    const V y = response(rgb, 0.21267F, 0.71516F, 0.07217F);
    const V z = response(rgb, 0.01776F, 0.10947F, 0.87277F);
    store(hn::MulAdd(y, splat(116.0F), splat(-16.0F)), at);
    store(hn::Mul(hn::Sub(x, y), splat(500.0F)), at + stride);
    store(hn::Mul(hn::Sub(y, z), splat(200.0F)), at + 2 * stride);
  }
}

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {
namespace {

// Returns whether all are finite. The limit keeps squares of them finite too.
bool rescale(std::span<float> values, float scale) {
  constexpr float limit = 1e5F;
  int faults = 0;
  for (float& value : values) {
    faults += static_cast<int>(!std::isfinite(value));
    value = std::min(std::max(value * scale, -limit), limit);
  }
  return faults == 0;
}

[[noreturn]] void report_fault(const ImageView& image, std::size_t row) {
  std::size_t at = row * image.shape().width * image.channels();
  const auto value = [&] { return image.at(at / image.channels(), at % image.channels()); };
  while (std::isfinite(static_cast<float>(value()))) ++at;
  throw Error(fmt::format("the image has the value {} at {}, but must be finite.", value(),
                          image.shape().place(at / image.channels())));
}

}  // namespace

Planes::Planes(const GridShape& size, std::size_t count) : shape(size), channels(count) {
  shape.check();
  require_memory(4.0 * static_cast<double>(shape.pixels()) * static_cast<double>(count),
                 "an image that is " + shape.text());
  values.resize(shape.pixels() * count + padded(1));
  std::ranges::fill(std::span(values).last(padded(1)), 0.0F);
}

Planes perceived_colours(const ImageView& image, std::optional<double> white,
                         const ThreadPool& pool) {
  Planes planes(image.shape(), image.channels());
  if (white && (std::isnan(*white) || *white < 1e-30 || *white > 1e30)) {
    throw Error(fmt::format("white is {}, but must be above 0 and finite.", *white));
  }
  const auto scale = static_cast<float>(100 / (white ? *white : white_level(image)));
  const std::size_t width = image.shape().width;
  const std::size_t stride = padded(width);
  pool.for_ranges(image.shape().rows(), [&](std::size_t, std::size_t begin, std::size_t end) {
    Buffer<float> rows(planes.channels * stride);
    for (std::size_t row = begin; row < end; ++row) {
      std::ranges::fill(rows, 0.0F);
      image.read_planes(row, rows.data(), stride);
      if (!rescale(rows, scale)) report_fault(image, row);
      if (planes.channels == 3) SEPSET_DISPATCH(convert_to_lab)(rows.data(), stride);
      for (std::size_t c = 0; c < planes.channels; ++c)
        std::copy_n(&rows[c * stride], width, planes[c] + row * width);
    }
  });
  return planes;
}

}  // namespace sepset
#endif
