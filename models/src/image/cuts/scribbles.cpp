#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "cuts/alternation.hpp"
#include "cuts/regions.hpp"
#include "sepset/graph/grid/unary_costs.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace interactive {
namespace {

constexpr float crossing = 40;  // The barrier, in grey levels, that a walk across the image equals.
constexpr float remoteness = 5;  // What a label costs, in nats, on another's strokes.
constexpr float certainty =
    0.25F;  // A pixel whose share of the distance is less joins the strokes.

// A label is likelier where its strokes are near, with no edge between (Price, Morse and Cohen,
// 2010).
Estimate first_guess(const Scene& scene, std::size_t num_labels) {
  const float step = crossing / std::sqrt(static_cast<float>(scene.pins.size()));
  Estimate guess{scene.pins, Planes(scene.shape(), num_labels)};
  for (State label = 0; label < num_labels; ++label) {
    std::ranges::copy(barrier_distances(scene.colours, scene.pins, label, step),
                      guess.costs[label].begin());
  }
  std::vector<float> distances(num_labels);
  for (std::size_t p = 0; p < scene.pins.size(); ++p) {
    for (State label = 0; label < num_labels; ++label) distances[label] = guess.costs[label][p];
    std::ranges::partial_sort(distances, distances.begin() + 2);
    for (State label = 0; label < num_labels; ++label) {
      float& cost = guess.costs[label][p];
      const float rival = distances[cost == distances[0] ? 1 : 0];
      const float share = cost / (cost + rival);
      if (share < certainty) guess.labels[p] = label;
      cost = remoteness * share;
    }
  }
  return guess;
}

// Of labels 0 and 1, the one that holds most of the border of the image, or of each slice.
std::optional<State> background_of(const GridShape& shape, const Assignment& labels) {
  std::array<std::size_t, 2> counts{};
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    const std::size_t y = row % shape.height;
    const bool is_whole = y == 0 || y + 1 == shape.height || shape.width == 1;
    for (std::size_t x = 0; x < shape.width; x += is_whole ? 1 : shape.width - 1)
      ++counts[labels[row * shape.width + x]];
  }
  if (counts[0] == counts[1]) return std::nullopt;
  return counts[0] > counts[1] ? 0 : 1;
}

// The background may show through holes, but an object is where it was marked.
void drop_unmarked_objects(const Scene& scene, Assignment& labels) {
  const std::optional<State> background = background_of(scene.shape(), labels);
  if (!background) return;
  const std::vector<std::uint32_t> regions = find_regions(scene.shape(), labels);
  std::vector<bool> is_marked(labels.size());
  for (std::size_t p = 0; p < labels.size(); ++p) {
    if (scene.pins[p] != unmarked) is_marked[regions[p]] = true;
  }
  for (std::size_t p = 0; p < labels.size(); ++p) {
    if (!is_marked[regions[p]]) labels[p] = *background;
  }
}

// The labels that occur, in order.
std::vector<State> labels_of(const LabelMap& scribbles) {
  std::vector<bool> occurs(UnaryCosts::max_labels);
  for (std::size_t p = 0; p < scribbles.labels.size(); ++p) {
    const State label = scribbles.labels[p];
    if (label == unmarked) continue;
    if (label >= occurs.size()) {
      throw Error(fmt::format("{} of the scribbles has label {}, but labels are below {}.",
                              scribbles.shape.place(p), label, occurs.size()));
    }
    occurs[label] = true;
  }
  std::vector<State> labels;
  for (State label = 0; label < occurs.size(); ++label) {
    if (occurs[label]) labels.push_back(label);
  }
  if (labels.size() >= 2) return labels;
  throw Error(fmt::format(
      "the scribbles have {}. Mark at least two, such as the object and the background.",
      labels.empty() ? "no label" : "only one label"));
}

Image costs_of(const Planes& costs, const std::vector<State>& labels) {
  Image image(ElementType::float32, costs.shape, labels.back() + 1);
  const std::span<float> values = image.values<float>();
  std::ranges::fill(values, ruled_out);
  for (std::size_t p = 0; p < costs.shape.pixels(); ++p) {
    for (std::size_t k = 0; k < labels.size(); ++k)
      values[p * image.channels() + labels[k]] = costs[k][p];
  }
  return image;
}

}  // namespace
}  // namespace interactive

Segmentation segment_scribbles(const ImageView& image, const LabelMap& scribbles,
                               const InteractiveOptions& options) {
  using namespace interactive;
  scribbles.view().require_shape("the scribbles", image.shape());
  const std::vector<State> labels = labels_of(scribbles);
  check_job(image.shape(), image.channels(), labels.size(), options);

  Scene scene{read_colours(image, image.shape())};
  scene.pins = scribbles.labels;
  for (State& pin : scene.pins) {
    if (pin != unmarked) pin = std::ranges::lower_bound(labels, pin) - labels.begin();
  }
  Guide guide{labels.size(),
              [&](const Scene& coarse) { return first_guess(coarse, labels.size()); }};
  if (labels.size() == 2) guide.tidy = drop_unmarked_objects;
  Estimate found = alternate(scene, guide, options);

  for (State& label : found.labels) label = labels[label];
  Segmentation result{.map = scribbles, .smoothness = found.smoothness};
  result.map.labels = std::move(found.labels);
  if (options.keep_costs) result.costs = costs_of(found.costs, labels);
  return result;
}

}  // namespace sepset
