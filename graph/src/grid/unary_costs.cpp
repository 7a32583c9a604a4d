#include "sepset/graph/grid/unary_costs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "grid/negative_logs.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// Returns whether all of them are finite.
template <class Real>
bool to_costs(std::span<Real> values, bool are_probabilities, bool are_scores) {
  if (are_probabilities) {
    for (Real& value : values) value = -std::log(value);
  } else if (are_scores) {
    for (Real& value : values) value = -value;
  }
  unsigned unusual = 0;
  for (const Real value : values)
    unusual |= std::abs(value) < std::numeric_limits<Real>::infinity() ? 0U : 1U;
  return unusual == 0;
}

}  // namespace

UnaryCosts::UnaryCosts(const ImageView& values, Meaning meaning)
    : values_(values), meaning_(meaning) {
  if (num_labels() == 0 || num_labels() > max_labels) {
    throw Error(fmt::format("there are {} labels, one for each channel, but must be from 1 to {}.",
                            num_labels(), max_labels));
  }
}

UnaryCosts UnaryCosts::from_costs(const ImageView& costs) { return {costs, Meaning::cost}; }
UnaryCosts UnaryCosts::from_scores(const ImageView& scores) { return {scores, Meaning::score}; }
UnaryCosts UnaryCosts::from_probabilities(const ImageView& probabilities) {
  return {probabilities, Meaning::probability};
}

void UnaryCosts::pin(std::size_t pixel, State label) {
  if (pixel >= shape().pixels()) {
    throw Error(fmt::format("pixel {} is pinned, but there are only {}.", pixel, shape().pixels()));
  }
  if (label >= num_labels()) {
    throw Error(fmt::format("{} is pinned to label {}, but there are only {} labels.",
                            shape().place(pixel), label, num_labels()));
  }
  pins_.resize(shape().pixels(), unpinned);
  pins_[pixel] = static_cast<std::uint16_t>(label);
}

void UnaryCosts::pin(const ImageView& labels, double free) {
  labels.require_shape("the map of pinned labels", shape(), 1);
  std::vector<std::uint16_t> pins(shape().pixels(), unpinned);
  std::vector<double> values(shape().width);
  for (std::size_t row = 0; row < shape().rows(); ++row) {
    labels.read_row(row, values.data());
    for (std::size_t x = 0; x < values.size(); ++x) {
      const double label = values[x];
      const std::size_t pixel = row * values.size() + x;
      if (label == free) continue;
      const bool in_range = label >= 0 && label < static_cast<double>(num_labels());
      if (in_range) pins[pixel] = static_cast<std::uint16_t>(label);
      if (in_range && pins[pixel] == label) continue;
      throw Error(fmt::format("{} is pinned to {}, but labels run from 0 to {}, and {} is free.",
                              shape().place(pixel), label, num_labels() - 1, free));
    }
  }
  pins_ = std::move(pins);
}

void UnaryCosts::unpin(std::size_t pixel) {
  if (pixel < pins_.size()) pins_[pixel] = unpinned;
}

double UnaryCosts::cost(std::size_t pixel, State label) const {
  if (!pins_.empty() && pins_[pixel] != unpinned && pins_[pixel] != label) return -forbidden;
  const double value = values_.at(pixel, label);
  if (meaning_ == Meaning::probability) return -std::log(value);
  return meaning_ == Meaning::cost ? value : -value;
}

template <class Real>
void UnaryCosts::check_pixel(std::size_t pixel) const {
  bool allowed = false;
  for (State label = 0; label < num_labels(); ++label) {
    const double value = cost(pixel, label);
    allowed = allowed || value < -forbidden;
    if (value == -forbidden || std::abs(value) <= std::numeric_limits<Real>::max()) continue;
    const char* rule = meaning_ == Meaning::cost    ? "a cost is finite or +inf"
                       : meaning_ == Meaning::score ? "a score is finite or -inf"
                                                    : "a probability is finite and 0 or more";
    if (std::isfinite(value)) rule = "that is too large for float32";
    const double given = values_.at(pixel, label);
    throw Error(fmt::format("{} has {} for label {}; {}.", shape().place(pixel),
                            std::isnan(given) ? "NaN" : fmt::format("{}", given), label, rule));
  }
  if (allowed) return;
  if (!pins_.empty() && pins_[pixel] != unpinned) {
    throw Error(fmt::format("{} is pinned to label {}, which is forbidden there.",
                            shape().place(pixel), pins_[pixel]));
  }
  throw Error(fmt::format("every label is forbidden at {}.", shape().place(pixel)));
}

template <class Real>
void UnaryCosts::finish_row(std::size_t row, Real* costs, std::size_t x_step,
                            std::size_t label_step) const {
  constexpr Real infinite = std::numeric_limits<Real>::infinity();
  const std::size_t width = shape().width;
  const std::size_t labels = num_labels();

  // A first pass, along whatever lies side by side, leaves little to do if all costs are finite.
  const bool planar = label_step != 1;
  const std::size_t length = planar ? width : width * labels;
  bool all_finite = true;
  for (std::size_t run = 0; run < (planar ? labels : 1); ++run) {
    const std::span<Real> values(costs + run * label_step, length);
    all_finite = to_costs(values, meaning_ == Meaning::probability, meaning_ == Meaning::score) &&
                 all_finite;
  }
  if (all_finite && pins_.empty()) return;

  const bool narrowed = sizeof(Real) < sizeof(double) && values_.type() == ElementType::float64;
  for (std::size_t x = 0; x < width; ++x) {
    const std::size_t pixel = row * width + x;
    const std::size_t pin = pins_.empty() ? unpinned : pins_[pixel];
    bool allowed = false;
    bool suspect = false;
    for (State label = 0; label < labels; ++label) {
      Real& value = costs[x * x_step + label * label_step];
      if (pin != unpinned && pin != label) {
        value = infinite;
        continue;
      }
      if (narrowed && std::isinf(value)) {  // Perhaps only in float, as for a probability of 1e-60.
        const double exact = cost(pixel, label);
        value = static_cast<Real>(exact);
        suspect = suspect || std::isinf(value) != std::isinf(exact);
      }
      allowed = allowed || value < infinite;
      suspect = suspect || !(value > -infinite);
    }
    if (suspect || !allowed) check_pixel<Real>(pixel);
  }
}

template <class Real>
void UnaryCosts::read_row(std::size_t row, Real* to) const {
  values_.read_row(row, to);
  finish_row(row, to, num_labels(), 1);
}

template <class Real>
void UnaryCosts::read_planes(std::size_t row, Real* to, std::size_t stride) const {
  values_.read_planes(row, to, stride);
  finish_row(row, to, 1, stride);
}

template void UnaryCosts::read_row(std::size_t, float*) const;
template void UnaryCosts::read_row(std::size_t, double*) const;
template void UnaryCosts::read_planes(std::size_t, float*, std::size_t) const;
template void UnaryCosts::read_planes(std::size_t, double*, std::size_t) const;

}  // namespace sepset
