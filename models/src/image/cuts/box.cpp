#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cuts/alternation.hpp"
#include "cuts/mixture.hpp"
#include "cuts/regions.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace interactive {
namespace {

constexpr State background = 0;
constexpr State object = 1;

constexpr double ring = 0.15;  // The width of the background that is looked at, in box sides.
// The first mixtures get these shares of the box: its least and its most object-like pixels.
constexpr float background_share = 0.4F;
constexpr float object_share = 0.2F;
constexpr float stray_share = 0.1F;  // Of the largest region; smaller ones are dropped.
constexpr double least_span = 0.75;  // Of the box, along each axis.
constexpr double whole_span = 0.95;  // Of the image, along each axis.
// In nats: the background's first advantage, and what it loses each time the object is too small.
constexpr float head_start = 0.4F;
constexpr float concession = 0.3F;

using Pixels = std::vector<std::uint32_t>;

Box bounds_of(const GridShape& shape, const Assignment& labels, State label) {
  Box box{shape.width, shape.height, 0, 0};
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    const std::size_t y = row % shape.height;
    for (std::size_t x = 0; x < shape.width; ++x) {
      if (labels[row * shape.width + x] != label) continue;
      box = {std::min(box.x0, x), std::min(box.y0, y), std::max(box.x1, x + 1),
             std::max(box.y1, y + 1)};
    }
  }
  return box.x0 < box.x1 ? box : Box();
}

Assignment pins_outside(const GridShape& shape, const Box& box) {
  Assignment pins(shape.pixels(), background);
  for (std::size_t z = 0; z < shape.depth; ++z) {
    for (std::size_t y = box.y0; y < box.y1; ++y) {
      for (std::size_t x = box.x0; x < box.x1; ++x) pins[shape.pixel(x, y, z)] = unmarked;
    }
  }
  return pins;
}

Pixels pixels_with(const Assignment& labels, State label) {
  Pixels pixels;
  for (std::uint32_t p = 0; p < labels.size(); ++p) {
    if (labels[p] == label) pixels.push_back(p);
  }
  return pixels;
}

// For each of the pixels, the share of them whose value is lower, counting ties as half.
std::vector<float> ranks_of(const std::vector<float>& values, Pixels pixels) {
  const auto value = [&](std::uint32_t p) { return values[p]; };
  std::ranges::sort(pixels, {}, value);
  std::vector<float> ranks(values.size());
  for (std::size_t first = 0, end = 0; first < pixels.size(); first = end) {
    while (end < pixels.size() && value(pixels[end]) == value(pixels[first])) ++end;
    for (std::size_t k = first; k < end; ++k)
      ranks[pixels[k]] = 0.5F * (first + end) / pixels.size();
  }
  return ranks;
}

// 1 at the centre of the box, and 0 on its sides.
float centrality(const GridShape& shape, const Box& box, std::size_t pixel) {
  const auto along = [](std::size_t at, std::size_t begin, std::size_t end) {
    const float share = (at - begin + 0.5F) / (end - begin);
    return 4 * share * (1 - share);
  };
  return along(pixel % shape.width, box.x0, box.x1) *
         along(pixel / shape.width % shape.height, box.y0, box.y1);
}

// A pixel is like an object if its colour is rare outside the box, if edges wall it off from there,
// and if it is central. Starting from the whole box instead, the object's mixture learns the
// background's colours too, and often keeps them.
Estimate first_guess(const Scene& scene, std::size_t components) {
  const GridShape& shape = scene.shape();
  const Box box = bounds_of(shape, scene.pins, unmarked);
  const Pixels inside = pixels_with(scene.pins, unmarked);
  // If the box is the whole image, its border stands in for the outside.
  const Assignment seeds = inside.size() < shape.pixels()
                               ? scene.pins
                               : pins_outside(shape, {1, 1, shape.width - 1, shape.height - 1});
  std::vector<float> values(shape.pixels());
  Mixture(scene.colours, pixels_with(seeds, background), components)
      .costs(scene.colours, 0, values);
  const std::vector<float> rarity = ranks_of(values, inside);
  const std::vector<float> seclusion =
      ranks_of(barrier_distances(scene.colours, seeds, background, 0), inside);
  for (const std::uint32_t p : inside)
    values[p] = rarity[p] + seclusion[p] + centrality(shape, box, p) / 2;
  const std::vector<float> likeness = ranks_of(values, inside);

  Estimate guess{seeds, Planes(shape, 2)};
  std::ranges::fill(guess.costs.values, 0);
  for (const std::uint32_t p : inside) {
    if (likeness[p] < background_share) guess.labels[p] = background;
    if (likeness[p] > 1 - object_share) guess.labels[p] = object;
    guess.costs[background][p] =
        (2 * centrality(shape, box, p) - 1) + (likeness[p] - 0.5F) - head_start;
  }
  // Each mixture needs a pixel, even in a tiny box.
  const auto [least, most] =
      std::ranges::minmax(inside, {}, [&](std::uint32_t p) { return likeness[p]; });
  guess.labels[least] = background;
  guess.labels[most] = object;
  return guess;
}

void drop_strays(const Scene& scene, Assignment& labels) {
  const std::vector<std::uint32_t> regions = find_regions(scene.shape(), labels);
  std::vector<std::uint32_t> sizes(labels.size());
  for (std::size_t p = 0; p < labels.size(); ++p) sizes[regions[p]] += labels[p] == object ? 1 : 0;
  const float least = stray_share * std::ranges::max(sizes);
  for (std::size_t p = 0; p < labels.size(); ++p) {
    if (sizes[regions[p]] < least) labels[p] = background;
  }
}

bool spans(const Box& inner, const Box& outer, double share) {
  return inner.x1 - inner.x0 >= share * (outer.x1 - outer.x0) &&
         inner.y1 - inner.y0 >= share * (outer.y1 - outer.y0);
}

// People draw a box close round the object (Lempitsky and others, 2009), but cuts favour short
// outlines. The concessions are small, so clear colours overrule them in a loose box. A box round
// the whole image says only that there is an object, and has no outside to hold them in check.
bool is_too_small(const Scene& scene, const Assignment& labels, Planes& prior) {
  const Box box = bounds_of(scene.shape(), scene.pins, unmarked);
  const Box found = bounds_of(scene.shape(), labels, object);
  const bool is_whole = spans(box, {0, 0, scene.shape().width, scene.shape().height}, whole_span);
  if (is_whole ? found.x0 < found.x1 : spans(found, box, least_span)) return false;
  for (float& cost : prior[background]) cost += concession;
  return true;
}

void check_box(const GridShape& shape, const Box& box) {
  shape.check();
  if (shape.pixels() == 1) throw Error("an image of one pixel cannot be segmented.");
  if (box.x0 < box.x1 && box.x1 <= shape.width && box.y0 < box.y1 && box.y1 <= shape.height) return;
  throw Error(
      fmt::format("the box {},{},{},{} must have 0 <= X0 < X1 <= {} and 0 <= Y0 < Y1 <= {}, "
                  "as the image is {}.",
                  box.x0, box.y0, box.x1, box.y1, shape.width, shape.height, shape.text()));
}

// Copies a part of an image, whose first pixel is (x, y), to every `step`th place of the whole.
template <class T>
void paste(std::span<const T> part, const GridShape& size, std::size_t x, std::size_t y, T* whole,
           const GridShape& shape, std::size_t step) {
  for (std::size_t row = 0; row < size.rows(); ++row) {
    T* const to = whole + step * shape.pixel(x, y + row % size.height, row / size.height);
    for (std::size_t k = 0; k < size.width; ++k) to[step * k] = part[row * size.width + k];
  }
}

Segmentation segment_within(const ImageView& image, const Box& box,
                            const InteractiveOptions& options) {
  const GridShape& shape = image.shape();
  const auto margin = static_cast<std::size_t>(
      std::max(2.0, ring * std::sqrt((box.x1 - box.x0) * (box.y1 - box.y0))));
  const std::size_t x = box.x0 - std::min(box.x0, margin);
  const std::size_t y = box.y0 - std::min(box.y0, margin);
  const GridShape size{std::min(box.x1 + margin, shape.width) - x,
                       std::min(box.y1 + margin, shape.height) - y, shape.depth};
  check_job(size, image.channels(), 2, options);

  Planes colours = read_colours(image, size, x, y);
  Assignment pins = pins_outside(size, {box.x0 - x, box.y0 - y, box.x1 - x, box.y1 - y});
  const Guide guide{
      .start = [&](const Scene& scene) { return first_guess(scene, options.components); },
      .tidy = drop_strays,
      .objects = is_too_small};
  const Estimate found = alternate({std::move(colours), std::move(pins)}, guide, options);

  Segmentation result{.map = {shape, Assignment(shape.pixels(), background)},
                      .smoothness = found.smoothness};
  paste<State>(found.labels, size, x, y, result.map.labels.data(), shape, 1);
  if (!options.keep_costs) return result;
  result.costs = Image(ElementType::float32, shape, 2);
  const std::span<float> costs = result.costs.values<float>();
  for (std::size_t k = 0; k < costs.size(); ++k) costs[k] = k % 2 == background ? 0 : ruled_out;
  for (const State label : {background, object})
    paste(found.costs[label], size, x, y, &costs[label], shape, 2);
  return result;
}

}  // namespace
}  // namespace interactive

Segmentation segment_box(const ImageView& image, const Box& box,
                         const InteractiveOptions& options) {
  interactive::check_box(image.shape(), box);
  return interactive::segment_within(image, box, options);
}

}  // namespace sepset
