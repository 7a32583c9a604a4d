#include "sepset/models/image/score_maps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sepset/graph/support/error.hpp"
#include "sepset/models/image/npy.hpp"

namespace sepset {
namespace {

struct Axis {
  std::size_t length;
  std::ptrdiff_t stride;
};

// The array as an image with `labels` along the channels, if the other axes fit the shape.
std::optional<ImageView> fit(const NpyArray& array, Axis labels, std::span<const Axis> axes,
                             const GridShape& shape) {
  Strides strides{.channel = labels.stride};
  if (axes.size() == 1 && axes[0].length == shape.pixels()) {
    strides.x = axes[0].stride;
    strides.y = strides.x * static_cast<std::ptrdiff_t>(shape.width);
    strides.z = strides.y * static_cast<std::ptrdiff_t>(shape.height);
  } else {
    if (axes.size() != (shape.depth > 1 ? 3 : 2)) return std::nullopt;
    const auto [x, y] = std::pair(axes.rbegin()[0], axes.rbegin()[1]);
    if (GridShape{x.length, y.length, axes.size() == 3 ? axes[0].length : 1} != shape) {
      return std::nullopt;
    }
    strides = {labels.stride, x.stride, y.stride, axes[0].stride};
  }
  return ImageView(array.bytes.data(), array.type, shape, labels.length, strides);
}

InputError misfit(const NpyArray& array, const GridShape& shape,
                  std::optional<ChannelOrder> order) {
  const std::string pixels =
      fmt::format("{}{}, {}", shape.depth > 1 ? fmt::format("{}, ", shape.depth) : "", shape.height,
                  shape.width);
  std::vector<std::string> expected;
  if (order != ChannelOrder::last) expected.push_back(fmt::format("(labels, {})", pixels));
  if (order != ChannelOrder::first) expected.push_back(fmt::format("({}, labels)", pixels));
  const bool is_swapped =
      !std::ranges::search(array.shape, std::array{shape.width, shape.height}).empty();
  return {
      array.name, 0,
      fmt::format(
          "the array's shape is {}, but an image that is {} needs {}.{}", array.shape_text(),
          shape.text(), fmt::join(expected, " or "),
          is_swapped && shape.width != shape.height ? " Are its height and width swapped?" : "")};
}

ScoreMaps arrange(const NpyArray& array, const GridShape& shape,
                  std::optional<ChannelOrder> order) {
  std::vector<Axis> all;
  all.reserve(array.shape.size());
  for (std::size_t k = 0; k < array.shape.size(); ++k)
    all.push_back({array.shape[k], array.strides[k]});

  // Each turn drops a batch axis.
  for (std::span<const Axis> axes = all; axes.size() >= 2; axes = axes.subspan(1)) {
    if (const auto single = fit(array, {1, 0}, axes, shape)) return {*single};
    std::optional<ImageView> first = fit(array, axes.front(), axes.subspan(1), shape);
    std::optional<ImageView> last = fit(array, axes.back(), axes.first(axes.size() - 1), shape);
    if (order) (order == ChannelOrder::first ? last : first).reset();
    if (first && last && first->channels() > 1) {
      throw InputError(array.name, 0,
                       fmt::format("the shape {} does not say which axis has the labels. Give "
                                   "--label-axis first or --label-axis last.",
                                   array.shape_text()));
    }
    if (first) return {.values = *first, .order = ChannelOrder::first};
    if (last) return {.values = *last, .order = ChannelOrder::last};
    if (axes.front().length > 1) break;
  }
  throw misfit(array, shape, order);
}

// By a sample of the rows. Pixels with a NaN are passed over, to be refused by name later.
bool sums_to_one(const ImageView& values, auto to_probability) {
  constexpr std::size_t sampled_rows = 8;
  constexpr float tolerance = 0.02F;  // Enough for float16 and for clipped probabilities.
  const std::size_t rows = values.shape().rows();
  std::vector<float> row(values.shape().width * values.channels());
  for (std::size_t y = 0; y < rows; y += rows / sampled_rows + 1) {
    values.read_row(y, row.data());
    for (auto pixel = row.begin(); pixel != row.end(); pixel += values.channels()) {
      const float sum = std::transform_reduce(pixel, pixel + values.channels(), 0.0F, std::plus(),
                                              to_probability);
      if (std::abs(sum - 1) > tolerance) return false;
    }
  }
  return true;
}

bool holds_fractions(const ImageView& map) {
  std::vector<float> row(map.shape().width);
  for (std::size_t y = 0; y < map.shape().rows(); ++y) {
    map.read_row(y, row.data());
    if (std::ranges::any_of(row, [](float value) { return value < 0 || value > 1; })) return false;
  }
  return true;
}

ScoreKind recognise(const ImageView& values, const std::string& name) {
  if (values.channels() == 1) {
    if (values.type() >= ElementType::float16 && holds_fractions(values))
      return ScoreKind::probabilities;
    throw InputError(
        name, 0,
        "a single map must hold the probability of label 1, as floats from 0 to 1. For "
        "logits or costs, give --unary-kind; save a map of labels as a PNG.");
  }
  const float whole = values.type() == ElementType::uint8 ? 255 : 1;
  for (const float one : {1.0F, whole}) {
    if (sums_to_one(values, [one](float p) { return p < 0 ? 2 : p / one; }))
      return ScoreKind::probabilities;
  }
  if (sums_to_one(values, [](float logit) { return std::exp(logit); })) return ScoreKind::logits;
  if (sums_to_one(values, [](float cost) { return std::exp(-cost); })) return ScoreKind::costs;
  throw InputError(
      name, 0,
      "the values are not normalised, so they do not say what they are. Give --unary-kind "
      "logits (a network's raw output), probabilities or costs (lower is better).");
}

ScoreMaps owning(Image image, ScoreKind kind) {
  const auto owner = std::make_shared<const Image>(std::move(image));
  return {.values = owner->view(), .kind = kind, .owner = owner};
}

ScoreMaps with_label_zero(const ScoreMaps& single, const std::string& name) {
  const bool is_probability = single.kind == ScoreKind::probabilities;
  if (is_probability && !holds_fractions(single.values)) {
    throw InputError(name, 0, "a single map of probabilities must lie from 0 to 1.");
  }
  const GridShape& shape = single.values.shape();
  Image both(ElementType::float32, shape, 2);
  float* out = both.values<float>().data();
  std::vector<float> row(shape.width);
  for (std::size_t y = 0; y < shape.rows(); ++y) {
    single.values.read_row(y, row.data());
    for (const float value : row) {
      *out++ = is_probability ? 1 - value : 0;
      *out++ = value;
    }
  }
  return owning(std::move(both), single.kind);
}

}  // namespace

std::string_view name_of(ScoreKind kind) {
  constexpr std::array names = {"probabilities", "logits", "costs"};
  return names.at(static_cast<std::size_t>(kind));
}

UnaryCosts ScoreMaps::unary() const {
  if (kind == ScoreKind::probabilities) return UnaryCosts::from_probabilities(values);
  return kind == ScoreKind::logits ? UnaryCosts::from_scores(values)
                                   : UnaryCosts::from_costs(values);
}

ScoreMaps read_scores(const std::filesystem::path& npy, const GridShape& shape,
                      const ScoreOptions& options) {
  const auto array = std::make_shared<const NpyArray>(read_npy(npy));
  ScoreMaps maps = arrange(*array, shape, options.order);
  maps.kind = options.kind ? *options.kind : recognise(maps.values, array->name);
  maps.owner = array;
  return maps.values.channels() == 1 ? with_label_zero(maps, array->name) : maps;
}

ScoreMaps scores_from_labels(const LabelMap& rough, std::size_t num_labels, double confidence) {
  const auto labels = static_cast<double>(num_labels);
  const bool beats_chance = confidence * labels > 1 || num_labels == 1;
  if (!beats_chance || confidence > 1) {
    throw Error(fmt::format("the confidence is {}, but must be above 1/{} and at most 1.",
                            confidence, num_labels));
  }
  const auto right = static_cast<float>(-std::log(confidence));
  const auto wrong = static_cast<float>(std::log((labels - 1) / (1 - confidence)));
  const auto unknown = static_cast<float>(std::log(labels));
  Image costs(ElementType::float32, rough.view().shape(), num_labels);
  float* out = costs.values<float>().data();
  for (const State label : rough.labels) {
    if (label >= num_labels && label != unmarked) {
      throw Error(fmt::format("a pixel has label {}, but there are only {}.", label, num_labels));
    }
    for (State k = 0; k < num_labels; ++k)
      *out++ = label == unmarked ? unknown : k == label ? right : wrong;
  }
  return owning(std::move(costs), ScoreKind::costs);
}

}  // namespace sepset
