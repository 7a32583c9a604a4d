#include "sepset/graph/dense_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

constexpr double largest_cost = 1e30;  // Sums of such costs stay finite in float32.

void check_width(double width, std::string_view what) {
  if (width > 0 && std::isfinite(width)) return;
  throw Error(fmt::format("a kernel's {} is {}, but must be positive and finite.", what, width));
}

std::size_t position_dimensions(const GaussianKernel& kernel, const GridShape& shape) {
  if (!kernel.position_width) return 0;
  return shape.depth > 1 ? 3 : 2;
}

}  // namespace

GaussianKernel GaussianKernel::spatial(double position_width) {
  return {.position_width = position_width};
}

GaussianKernel GaussianKernel::bilateral(double position_width, const ImageView& image,
                                         double colour_width) {
  return {.position_width = position_width, .features = image, .feature_widths = {colour_width}};
}

std::size_t GaussianKernel::dimensions(const GridShape& shape) const {
  return position_dimensions(*this, shape) + features.channels();
}

void GaussianKernel::check(const GridShape& shape) const {
  shape.check();
  if (position_width) check_width(*position_width, "position width");
  for (const double step : {spacing.x, spacing.y, spacing.z}) check_width(step, "spacing");
  for (const double width : feature_widths) check_width(width, "colour or feature width");
  if (!features.empty()) features.require_shape("a kernel's image", shape);
  if (feature_widths.size() != features.channels() &&
      (feature_widths.size() != 1 || features.empty())) {
    throw Error(
        fmt::format("a kernel has {} feature widths for {} channels; give one, or one each.",
                    feature_widths.size(), features.channels()));
  }
  if (dimensions(shape) == 0 || dimensions(shape) > max_dimensions) {
    throw Error(
        fmt::format("a kernel has {} features, position included, but must have from 1 to {}.",
                    dimensions(shape), max_dimensions));
  }
}

void GaussianKernel::read(const GridShape& shape, std::size_t first, std::size_t count, float* to,
                          std::size_t stride) const {
  const std::size_t positions = position_dimensions(*this, shape);
  float* const channels = to + positions * stride;
  for (std::size_t done = 0, run = 0; done < count; done += run) {
    const std::size_t x = (first + done) % shape.width;
    const std::size_t y = (first + done) / shape.width % shape.height;
    const std::size_t z = (first + done) / shape.width / shape.height;
    run = std::min(count - done, shape.width - x);
    if (!features.empty()) features.crop({run, 1}, x, y, z).read_planes(0, channels + done, stride);
    if (!position_width) continue;
    const double width = *position_width;
    const auto step = static_cast<float>(spacing.x / width);
    for (int k = 0; k < static_cast<int>(run); ++k) to[done + k] = step * (static_cast<int>(x) + k);
    std::fill_n(to + stride + done, run, static_cast<float>(y * spacing.y / width));
    if (positions == 3)
      std::fill_n(to + 2 * stride + done, run, static_cast<float>(z * spacing.z / width));
  }
  for (std::size_t c = 0; c < features.channels(); ++c) {
    const auto scale = static_cast<float>(1 / feature_widths[feature_widths.size() == 1 ? 0 : c]);
    for (float& value : std::span(channels + c * stride, count)) value *= scale;
  }
}

Compatibility diagonal_compatibility(ListView<double> costs) {
  std::vector<double> matrix(costs.size() * costs.size());
  for (std::size_t label = 0; label < costs.size(); ++label) {
    matrix[label * costs.size() + label] = costs[label];
  }
  return Compatibility::matrix(costs.size(), matrix);
}

void DenseField::check() const {
  if (unary.values().empty()) throw Error("the field has no unary costs.");
  for (const DenseTerm& term : terms) {
    term.kernel.check(shape());
    term.compatibility.check_labels(num_labels());
    const bool is_potts = term.compatibility.kind() == CompatibilityKind::potts;
    for (const double cost : term.compatibility.costs(is_potts ? 2 : num_labels())) {
      if (std::abs(term.weight * cost) <= largest_cost) continue;
      throw Error(
          fmt::format("a kernel has weight {} and a pair of labels that costs {}; their "
                      "product must be finite, and at most {} in size.",
                      term.weight, cost, largest_cost));
    }
  }
}

}  // namespace sepset
