#include "cuts/planes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset::interactive {
namespace {

std::pair<double, double> range_of(const ImageView& image) {
  if (image.type() == ElementType::uint8) return {0, 255};
  const GridShape& shape = image.shape();
  std::vector<double> values(shape.width * image.channels());
  double low = unlimited;
  double high = -unlimited;
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    image.read_row(row, values.data());
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (!std::isfinite(values[k])) {
        throw Error(fmt::format("{} of the image is {}, but must be finite.",
                                shape.place(row * shape.width + k / image.channels()),
                                std::isnan(values[k]) ? "NaN" : "infinite"));
      }
      low = std::min(low, values[k]);
      high = std::max(high, values[k]);
    }
  }
  return {low, high};
}

}  // namespace

Planes read_colours(const ImageView& image, const GridShape& size, std::size_t x, std::size_t y) {
  const auto [low, high] = range_of(image);
  const double gain = high > low ? 255 / (high - low) : 0;
  const ImageView part = image.crop(size, x, y);
  Planes colours(size, image.channels());
  std::vector<double> values(size.width * image.channels());
  for (std::size_t row = 0; row < size.rows(); ++row) {
    part.read_planes(row, values.data(), size.width);
    for (std::size_t c = 0; c < image.channels(); ++c) {
      for (std::size_t k = 0; k < size.width; ++k) {
        colours[c][row * size.width + k] =
            static_cast<float>((values[c * size.width + k] - low) * gain);
      }
    }
  }
  return colours;
}

GridShape halved(const GridShape& shape) {
  return {(shape.width + 1) / 2, (shape.height + 1) / 2, (shape.depth + 1) / 2};
}

Planes halved(const Planes& planes) {
  Planes means(halved(planes.shape), planes.channels);
  std::ranges::fill(means.values, 0);
  std::vector<float> counts(means.shape.pixels());
  for_each_with_parent(planes.shape, [&](std::size_t, std::size_t parent) { ++counts[parent]; });
  for (std::size_t channel = 0; channel < planes.channels; ++channel) {
    const std::span<const float> from = planes[channel];
    const std::span<float> to = means[channel];
    for_each_with_parent(planes.shape,
                         [&](std::size_t p, std::size_t parent) { to[parent] += from[p]; });
    for (std::size_t p = 0; p < to.size(); ++p) to[p] /= counts[p];
  }
  return means;
}

Planes doubled(const Planes& half, const GridShape& shape) {
  Planes whole(shape, half.channels);
  for (std::size_t channel = 0; channel < half.channels; ++channel) {
    const std::span<const float> from = half[channel];
    const std::span<float> to = whole[channel];
    for_each_with_parent(shape, [&](std::size_t p, std::size_t parent) { to[p] = from[parent]; });
  }
  return whole;
}

}  // namespace sepset::interactive
