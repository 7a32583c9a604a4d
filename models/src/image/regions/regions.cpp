#include "sepset/models/image/regions.hpp"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "regions/disjoint_sets.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

Regions unset_regions(const GridShape& shape) {
  shape.check();
  require_memory(4.0 * static_cast<double>(shape.pixels()), "the regions of " + shape.text());
  return {shape, 0, Assignment(shape.pixels())};
}

// Sorts them, and adds up those of the same regions.
void merge(std::vector<RegionBorder>& borders) {
  const auto key = [](const RegionBorder& b) { return std::uint64_t{b.first} << 32U | b.second; };
  std::ranges::stable_sort(borders, {}, key);
  std::size_t count = 0;
  for (const RegionBorder border : borders) {
    if (count > 0 && key(borders[count - 1]) == key(border)) {
      borders[count - 1].forward += border.forward;
      borders[count - 1].backward += border.backward;
    } else {
      borders[count++] = border;
    }
  }
  borders.resize(count);
}

// weights_of(row) gives [direction][x].
RegionGraph sum_edges(const Regions& regions, std::span<const Direction> directions,
                      auto weights_of) {
  const GridShape& shape = regions.shape;
  RegionGraph graph{.inside = std::vector<double>(regions.count, 0)};
  // The next pair of the same two regions is nearly always close by, so a small cache of places in
  // the list leaves little to sort.
  constexpr std::size_t cache_size = 4093;
  std::vector<std::size_t> places(cache_size, SIZE_MAX);
  const auto add = [&](State from, State to, double weight) {
    const RegionBorder ends{std::min(from, to), std::max(from, to)};
    std::size_t& place = places[(ends.first * std::size_t{7} + ends.second * 601UL) % cache_size];
    if (place == SIZE_MAX || graph.borders[place].first != ends.first ||
        graph.borders[place].second != ends.second) {
      place = graph.borders.size();
      graph.borders.push_back(ends);
    }
    (from < to ? graph.borders[place].forward : graph.borders[place].backward) += weight;
  };
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    const double* weights = weights_of(row);
    const State* const here = &regions.of_pixel[row * shape.width];
    for (const Direction& direction : directions) {
      const auto [begin, end] = direction.columns(shape, row);
      for (std::size_t x = begin; x < end;) {
        const State from = here[x];
        const State to = here[x + direction.offset];
        double sum = 0;
        for (; x < end && here[x] == from && here[x + direction.offset] == to; ++x)
          sum += weights[x];
        if (from == to) graph.inside[from] += sum;
        if (from != to) add(from, to, sum);
      }
      weights += shape.width;
    }
  }
  merge(graph.borders);
  return graph;
}

}  // namespace

std::vector<std::size_t> Regions::sizes() const {
  check(shape);
  std::vector<std::size_t> counts(count, 0);
  for (const State region : of_pixel) ++counts[region];
  return counts;
}

void Regions::check(const GridShape& image) const {
  ImageView(of_pixel, shape).require_shape("the regions", image);
  State highest = 0;
  for (const State region : of_pixel) highest = std::max(highest, region);
  if (highest >= count)
    throw Error(fmt::format("a pixel is in region {}, but there are {} regions.", highest, count));
}

Regions regions_of(const ImageView& map) {
  map.require_shape("the region map", map.shape(), 1);
  Regions regions = unset_regions(map.shape());
  std::unordered_map<double, State> numbers;
  std::vector<double> values(map.shape().width);
  for (std::size_t row = 0, p = 0; row < map.shape().rows(); ++row) {
    map.read_row(row, values.data());
    for (std::size_t x = 0; x < values.size(); ++x, ++p) {
      if (!(std::abs(values[x]) <= 0x1p53) || values[x] != std::floor(values[x])) {
        throw Error(fmt::format("the region map has {} at {}, but must hold whole numbers.",
                                values[x], map.shape().place(p)));
      }
      regions.of_pixel[p] = x > 0 && values[x] == values[x - 1]
                                ? regions.of_pixel[p - 1]
                                : numbers.try_emplace(values[x], numbers.size()).first->second;
    }
  }
  regions.count = numbers.size();
  return regions;
}

Regions square_regions(const GridShape& shape, std::size_t side) {
  if (side == 0) throw Error("the side of a region is 0, but must be at least 1.");
  Regions regions = unset_regions(shape);
  const auto across = [&](std::size_t length) { return (length - 1) / side + 1; };
  const GridShape squares{across(shape.width), across(shape.height), across(shape.depth)};
  regions.count = squares.pixels();
  for (std::size_t row = 0, p = 0; row < shape.rows(); ++row) {
    const std::size_t first =
        squares.pixel(0, row % shape.height / side, row / shape.height / side);
    for (std::size_t x = 0; x < shape.width; ++x) regions.of_pixel[p++] = first + x / side;
  }
  return regions;
}

// Each run of a row is joined to those that it touches in the rows above and in front.
Regions connected_parts(const Regions& regions) {
  regions.check(regions.shape);
  const GridShape& shape = regions.shape;
  const Assignment& given = regions.of_pixel;
  Regions parts = unset_regions(shape);
  DisjointSets runs;
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    const std::size_t begin = row * shape.width;
    State run = 0;
    for (std::size_t p = begin; p < begin + shape.width; ++p) {
      const bool starts = p == begin || given[p] != given[p - 1];
      if (starts) run = runs.add();
      parts.of_pixel[p] = run;
      const auto join = [&](std::size_t q) {
        if (given[q] == given[p] && (starts || given[q - 1] != given[q]))
          runs.join(run, parts.of_pixel[q]);
      };
      if (row % shape.height > 0) join(p - shape.width);
      if (row >= shape.height) join(p - shape.width * shape.height);
    }
  }
  parts.count = std::move(runs).renumber(parts.of_pixel);
  return parts;
}

std::vector<double> region_means(const Regions& regions, const ImageView& values) {
  regions.check(values.shape());
  const std::size_t channels = values.channels();
  const std::size_t width = regions.shape.width;
  std::vector<double> sums(regions.count * channels, 0);
  std::vector<double> numbers(width * channels);
  for (std::size_t row = 0; row < regions.shape.rows(); ++row) {
    values.read_row(row, numbers.data());
    for (std::size_t x = 0; x < width; ++x) {
      double* const sum = &sums[regions.of_pixel[row * width + x] * channels];
      for (std::size_t c = 0; c < channels; ++c) sum[c] += numbers[x * channels + c];
    }
  }
  const std::vector<std::size_t> sizes = regions.sizes();
  for (std::size_t k = 0; k < sums.size(); ++k)
    sums[k] /= static_cast<double>(std::max<std::size_t>(sizes[k / channels], 1));
  return sums;
}

RegionGraph region_graph(const Regions& regions, const Spacing& spacing) {
  regions.check(regions.shape);
  const auto directions = Neighbourhood{Connectivity::faces, spacing}.directions(regions.shape);
  const double volume = spacing.x * spacing.y * (regions.shape.depth > 1 ? spacing.z : 1);
  std::vector<double> faces;
  for (const Direction& direction : directions)
    faces.insert(faces.end(), regions.shape.width, volume / direction.length);
  return sum_edges(regions, directions, [&](std::size_t /*row*/) { return faces.data(); });
}

RegionGraph region_graph(const Regions& regions, const Grid& grid) {
  grid.check();
  regions.check(grid.shape());
  const std::vector<Direction> directions = grid.directions();
  std::vector<double> weights(directions.size() * grid.shape().width);
  return sum_edges(regions, directions, [&](std::size_t row) {
    grid.read_weights(row, weights.data(), grid.shape().width);
    return weights.data();
  });
}

}  // namespace sepset
