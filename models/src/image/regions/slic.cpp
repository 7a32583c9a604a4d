// Each pixel chooses among the centres that began in its own cell of a grid and in the cells around
// it. Unlike the paper's search from each centre, that lets threads and vector lanes share nothing.

#include "regions/slic.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "regions/disjoint_sets.hpp"
#include "regions/nearest_centres.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset {
namespace {

// One axis, cut into cells of nearly equal length.
struct Axis {
  Axis(std::size_t length, double spacing, const SlicOptions& options)
      : pixels(length),
        cells(static_cast<std::size_t>(
            std::clamp(std::round(length * spacing / options.size), 1.0, 1.0 * length))),
        step(static_cast<float>(options.compactness * std::min(spacing / options.size, 1e3))) {}

  [[nodiscard]] std::size_t start(std::size_t cell) const {
    return (cell * pixels + cells - 1) / cells;
  }
  [[nodiscard]] std::size_t cell_of(std::size_t pixel) const { return pixel * cells / pixels; }
  [[nodiscard]] static std::size_t first_near(std::size_t cell) { return cell > 0 ? cell - 1 : 0; }
  [[nodiscard]] std::size_t end_near(std::size_t cell) const { return std::min(cell + 2, cells); }

  std::size_t pixels;
  std::size_t cells;
  float step;  // From one pixel to the next, in the units of colour.
};

class Clustering {
 public:
  Clustering(const Planes& colours, const SlicOptions& options, const ThreadPool& pool)
      : colours_(colours),
        pool_(pool),
        x_(colours.shape.width, options.spacing.x, options),
        y_(colours.shape.height, options.spacing.y, options),
        z_(colours.shape.depth, options.spacing.z, options),
        cells_{x_.cells, y_.cells, z_.cells},
        dimensions_(3 + colours.channels),
        centres_(cells_.pixels() * dimensions_, 0) {
    for (std::size_t cell = 0; cell <= x_.cells; ++cell) starts_.push_back(x_.start(cell));
    move_centres([&](std::size_t row, State* nearest) {
      const std::size_t first = cells_.pixel(0, cell_y(row), cell_z(row));
      for (std::size_t cell = 0; cell < x_.cells; ++cell)
        std::fill(nearest + starts_[cell], nearest + starts_[cell + 1], first + cell);
    });
  }

  void step() {
    move_centres([&](std::size_t row, State* nearest) { assign(row, nearest); });
  }

  [[nodiscard]] Regions regions() const {
    Regions result{colours_.shape, cells_.pixels(), Assignment(colours_.shape.pixels())};
    pool_.for_ranges(colours_.shape.rows(), [&](std::size_t, std::size_t begin, std::size_t end) {
      Assignment nearest(x_.pixels + padded(1));
      for (std::size_t row = begin; row < end; ++row) {
        assign(row, nearest.data());
        std::copy_n(nearest.begin(), x_.pixels, &result.of_pixel[row * x_.pixels]);
      }
    });
    return result;
  }

 private:
  [[nodiscard]] std::size_t cell_y(std::size_t row) const { return y_.cell_of(row % y_.pixels); }
  [[nodiscard]] std::size_t cell_z(std::size_t row) const { return z_.cell_of(row / y_.pixels); }
  [[nodiscard]] std::array<float, 2> place_of(std::size_t row) const {
    const std::size_t slice = row / y_.pixels;
    return {y_.step * static_cast<float>(row % y_.pixels), z_.step * static_cast<float>(slice)};
  }

  void assign(std::size_t row, State* nearest) const {
    std::array<State, 9> near_rows{};
    std::size_t num_rows = 0;
    for (std::size_t z = Axis::first_near(cell_z(row)); z < z_.end_near(cell_z(row)); ++z) {
      for (std::size_t y = Axis::first_near(cell_y(row)); y < y_.end_near(cell_y(row)); ++y)
        near_rows[num_rows++] = cells_.pixel(0, y, z);
    }
    const auto [y, z] = place_of(row);
    std::array<State, 27> candidates{};
    for (std::size_t cell = 0; cell < x_.cells; ++cell) {
      std::size_t count = 0;
      for (std::size_t x = Axis::first_near(cell); x < x_.end_near(cell); ++x) {
        for (std::size_t k = 0; k < num_rows; ++k) candidates[count++] = near_rows[k] + x;
      }
      const std::size_t x = starts_[cell];
      find_nearest_centres(
          {&colours_, row * x_.pixels + x, starts_[cell + 1] - x, x_.step * static_cast<float>(x),
           y, z, x_.step, centres_.data(), std::span(candidates).first(count)},
          nearest + x);
    }
  }

  // To each centre's sums and, after them, its count.
  void add_row(std::size_t row, const State* nearest, double* sums) const {
    const auto [y, z] = place_of(row);
    for (std::size_t begin = 0, end = 0; begin < x_.pixels; begin = end) {
      while (end < x_.pixels && nearest[end] == nearest[begin]) ++end;
      double* const sum = sums + nearest[begin] * (dimensions_ + 1);
      const auto count = static_cast<double>(end - begin);
      sum[0] += count * x_.step * static_cast<double>(begin + end - 1) / 2;
      sum[1] += count * y;
      sum[2] += count * z;
      for (std::size_t c = 0; c < colours_.channels; ++c) {
        const float* const values = colours_[c] + row * x_.pixels;
        sum[3 + c] += std::accumulate(values + begin, values + end, 0.0F);
      }
      sum[dimensions_] += count;
    }
  }

  void move_centres(auto assign_row) {
    // In tall cells, some of the rows place a centre as well as all would.
    const std::size_t skip = std::max<std::size_t>(1, y_.pixels / y_.cells / 4);
    std::vector<std::vector<double>> sums(pool_.size());
    pool_.for_ranges(colours_.shape.rows(), [&](std::size_t part, auto begin, auto end) {
      sums[part].assign(cells_.pixels() * (dimensions_ + 1), 0);
      Assignment nearest(x_.pixels + padded(1));
      for (std::size_t row = begin; row < end; ++row) {
        if ((row % y_.pixels + row / y_.pixels) % skip != skip / 2) continue;
        assign_row(row, nearest.data());
        add_row(row, nearest.data(), sums[part].data());
      }
    });
    std::erase_if(sums, [](const auto& part) { return part.empty(); });
    for (const std::vector<double>& part : std::span(sums).subspan(1))
      std::ranges::transform(sums[0], part, sums[0].begin(), std::plus());
    for (std::size_t k = 0; k < cells_.pixels(); ++k) {
      const double* const sum = &sums[0][k * (dimensions_ + 1)];
      for (std::size_t d = 0; d < dimensions_ && sum[dimensions_] > 0; ++d)
        centres_[k * dimensions_ + d] = static_cast<float>(sum[d] / sum[dimensions_]);
    }
  }

  const Planes& colours_;
  const ThreadPool& pool_;
  Axis x_, y_, z_;
  GridShape cells_;
  std::size_t dimensions_;
  std::vector<float> centres_;
  std::vector<std::size_t> starts_;  // Of the cells along x, and their end.
};

// Joins each part of under `least` pixels to a neighbour, the most alike in colour first.
void absorb_fragments(Regions& parts, const Planes& colours, std::size_t least) {
  std::vector<std::size_t> sizes = parts.sizes();
  const std::vector<double> means = region_means(parts, colours.view());
  std::vector<std::tuple<double, State, State>> joins;
  for (const RegionBorder& border : region_graph(parts).borders) {
    if (std::min(sizes[border.first], sizes[border.second]) >= least) continue;
    double distance = 0;
    for (std::size_t c = 0, n = colours.channels; c < n; ++c)
      distance += std::pow(means[border.first * n + c] - means[border.second * n + c], 2);
    joins.emplace_back(distance, border.first, border.second);
  }
  std::ranges::sort(joins);
  DisjointSets sets(parts.count);
  for (const auto& [distance, one, other] : joins) {
    const State first = sets.find(one);
    const State second = sets.find(other);
    if (first == second || std::min(sizes[first], sizes[second]) >= least) continue;
    const std::size_t size = sizes[first] + sizes[second];
    sizes[sets.join(first, second)] = size;
  }
  parts.count = std::move(sets).renumber(parts.of_pixel);
}

}  // namespace

Regions slic(const Planes& colours, const SlicOptions& options, const ThreadPool& pool) {
  for (const auto& [name, value] : {std::pair{"size", options.size},
                                    {"compactness", options.compactness},
                                    {"spacing", options.spacing.x},
                                    {"spacing", options.spacing.y},
                                    {"spacing", options.spacing.z}}) {
    if (value > 0 && value <= 1e9) continue;
    throw Error(fmt::format("the superpixels' {} is {}, but must be above 0 and at most 1e9.", name,
                            value));
  }
  Clustering clustering(colours, options, pool);
  for (std::size_t iteration = 1; iteration < options.iterations; ++iteration) {
    throw_if_cancelled(options.stop);
    clustering.step();
  }
  const Regions clusters = clustering.regions();
  Regions parts = connected_parts(clusters);
  absorb_fragments(parts, colours, colours.shape.pixels() / clusters.count / 4);
  return parts;
}

Regions slic(const ImageView& image, const SlicOptions& options) {
  const ThreadPool pool(options.threads);
  return slic(perceived_colours(image, options.white, pool), options, pool);
}

}  // namespace sepset
