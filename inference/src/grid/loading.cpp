// Chooses a run's precision, and reads the caller's arrays into its layout.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "grid/run.hpp"
#include "local/potentials.hpp"

namespace sepset::local {
namespace {

template <class T>
GridLayout layout_of(const Grid& grid, const GridNeeds& needs, const ThreadPool& pool) {
  GridLayout layout(grid, layout_options<T>(needs.budget).lanes, pool.size());
  const std::size_t rows = needs.rows + grid.num_labels() + layout.slots.size() / 2;
  const double bytes =
      static_cast<double>(layout.array_size(sizeof(T))) * static_cast<double>(rows) +
      static_cast<double>(grid.num_pixels() * needs.result_bytes);
  const std::string what =
      fmt::format("a grid that is {}, with {} labels,", grid.shape().text(), grid.num_labels());
  if (const auto limit = static_cast<double>(needs.budget.memory); limit > 0 && bytes > limit) {
    throw OverBudget(fmt::format("{} would need {} of memory; the limit is {}.", what,
                                 format_bytes(bytes), format_bytes(limit)));
  }
  require_memory(bytes, what);
  return layout;
}

// The largest finite |V|.
double largest_cost(const Grid& grid) {
  const Compatibility& compatibility = grid.compatibility;
  if (compatibility.kind() != CompatibilityKind::matrix) {
    return compatibility.cost(0, static_cast<State>(grid.num_labels() - 1));
  }
  double largest = 0;
  for (const double cost : compatibility.costs(grid.num_labels())) {
    if (std::isfinite(cost)) largest = std::max(largest, std::abs(cost));
  }
  return largest;
}

// The largest |value|, in a form that compilers turn into vector instructions.
template <class Real>
double largest_size(std::span<const Real> values) {
  std::array<Real, 16> largest{};
  std::size_t at = 0;
  for (; at + largest.size() <= values.size(); at += largest.size()) {
    for (std::size_t k = 0; k < largest.size(); ++k)
      largest[k] = std::max(largest[k], std::abs(values[at + k]));
  }
  for (; at < values.size(); ++at) largest[0] = std::max(largest[0], std::abs(values[at]));
  return std::ranges::max(largest);
}

double largest_weight(const Grid& grid, const ThreadPool& pool) {
  const std::vector<Direction> directions = grid.directions();
  if (grid.edge_weights.empty()) {
    return std::abs(grid.weight) / std::ranges::min(directions, {}, &Direction::length).length;
  }
  std::vector<double> parts(pool.size());
  pool.for_ranges(grid.shape().rows(), [&](std::size_t part, std::size_t first, std::size_t end) {
    std::vector<double> weights(directions.size() * grid.shape().width);
    for (std::size_t row = first; row < end; ++row) {
      grid.read_weights(row, weights.data(), grid.shape().width);
      parts[part] = std::max(parts[part], largest_size<double>(weights));
    }
  });
  return std::ranges::max(parts);
}

// Writes minus the costs of a row, less each pixel's best. Returns the sum of the lowest costs, and
// raises `spread` to the largest finite difference if it is not null.
template <class T, class Real>
double place_costs(const GridLayout& layout, std::size_t row, const Real* costs, T* unary,
                   double* spread) {
  const Real widest = -narrow<T>(forbidden);
  const std::size_t labels = layout.block.states;
  const std::size_t lanes = layout.lanes;
  double total = 0;
  for (std::size_t x = 0, lane = 0; x < layout.shape.width; ++lane) {
    for (const std::size_t end = std::min(x + layout.strip, layout.shape.width); x < end;
         ++x, costs += labels) {
      Real lowest = costs[0];
      for (std::size_t a = 1; a < labels; ++a) lowest = std::min(lowest, costs[a]);
      T* const to = unary + layout.block_of(row, x) * labels * lanes + lane;
      for (std::size_t a = 0; a < labels; ++a)
        to[a * lanes] = static_cast<T>(std::max(lowest - costs[a], -widest));
      total += lowest;
      for (std::size_t a = 0; spread != nullptr && a < labels; ++a) {
        if (std::isfinite(costs[a])) *spread = std::max<double>(*spread, costs[a] - lowest);
      }
    }
  }
  return total;
}

Layout::Sizes workspace_sizes(const Block& block) {
  return {.longest_row = block.row_length,
          .most_table_rows = block.row_length + block.width,
          .most_slot_numbers = std::size_t{block.num_slots} * block.row_length};
}

}  // namespace

bool chooses_double(const Grid& grid, const GridNeeds& needs, const ThreadPool& pool) {
  layout_of<float>(grid, needs, pool);
  const double weight = largest_weight(grid, pool);
  const double cost = largest_cost(grid);
  const double dearest = weight * cost;
  const double limit = needs.precision == Precision::float32 ? 1e15 : 1e200;
  if (std::max({weight, cost, dearest}) > limit) {
    throw Error(
        fmt::format("an edge of weight {} can cost {}, and the limit in this precision is {}.",
                    weight, dearest, limit));
  }
  if (grid.compatibility.forbids() && needs.precision == Precision::float32) {
    throw Error("some labels cost +inf together, which needs float64.");
  }
  if (needs.precision != Precision::automatic) return needs.precision == Precision::float64;
  constexpr std::size_t largest_small_grid = 65'536;
  const bool fits_float =
      dearest >= 1e-12 && dearest <= needs.dearest_in_float && std::max(weight, cost) < 1e15;
  return needs.needs_double || !fits_float || grid.compatibility.forbids() ||
         grid.num_pixels() * grid.num_labels() <= largest_small_grid;
}

template <class T>
GridRun<T>::GridRun(const Grid& grid, const GridNeeds& needs, const ThreadPool& threads)
    : pool(threads),
      layout(layout_of<T>(grid, needs, threads)),
      workspaces(layout.bands.size(),
                 GridWorkspace<T>(workspace_sizes(layout.block), layout.lanes)),
      stop_(needs.budget.stop),
      pairs_(grid) {
  const double unary_spread = load_unary(grid);
  dearest_edge_ = load_weights(grid);
  double spread = dearest_edge_;
  if (pairs_.forbids) {
    spread = 1e4 * (1 + spread + std::min(unary_spread, 1e200));
    pairs_.message_floor = static_cast<T>(-spread);
  }
  view = {.layout = &layout, .pairs = &pairs_, .unary = unary_.data(), .weights = weights_.data()};
  view.floor = static_cast<T>(-1e6 * (1 + spread));  // Far beyond what any edge could offset.
}

// Returns the largest difference of a pixel's finite costs, if there are forbidden pairs.
template <class T>
double GridRun<T>::load_unary(const Grid& grid) {
  unary_.resize(layout.array_size(layout.block.states));
  for_each_block([&](std::size_t b) {
    T* const row = &unary_[b * layout.block.row_length];
    std::fill_n(row, layout.lanes, 0);
    std::fill(row + layout.lanes, row + layout.block.row_length, narrow<T>(forbidden));
  });
  std::vector<double> sums(layout.shape.rows());
  std::vector<double> spreads(pool.size());
  const auto load_as = [&]<class Real>(Real /*number*/) {
    pool.for_ranges(sums.size(), [&](std::size_t part, std::size_t first, std::size_t end) {
      std::vector<Real> costs(layout.shape.width * layout.block.states);
      for (std::size_t row = first; row < end; ++row) {
        throw_if_cancelled(stop_);
        grid.unary.read_row(row, costs.data());
        sums[row] = place_costs(layout, row, costs.data(), unary_.data(),
                                pairs_.forbids ? &spreads[part] : nullptr);
      }
    });
  };
  // Wider types keep their digits until each pixel's lowest cost has been taken out.
  const ElementType type = grid.unary.values().type();
  size_of(type) <= 2 || type == ElementType::float32 ? load_as(T()) : load_as(0.0);
  lowest_costs = std::accumulate(sums.begin(), sums.end(), 0.0);
  return std::ranges::max(spreads);
}

// Returns the largest finite |w V|.
template <class T>
double GridRun<T>::load_weights(const Grid& grid) {
  const std::size_t directions = layout.slots.size() / 2;
  const std::size_t width = layout.shape.width;
  weights_ = zeros(directions);
  std::vector<double> sums(layout.shape.rows());
  std::vector<double> largest(pool.size());
  pool.for_ranges(sums.size(), [&](std::size_t part, std::size_t first, std::size_t end) {
    std::vector<T> weights(directions * width);
    for (std::size_t row = first; row < end; ++row) {
      grid.read_weights(row, weights.data(), width);
      for (std::size_t x = 0, lane = 0; x < width; ++lane) {
        for (const std::size_t last = std::min(x + layout.strip, width); x < last; ++x) {
          T* const to = &weights_[layout.block_of(row, x) * directions * layout.lanes + lane];
          for (std::size_t d = 0; d < directions; ++d)
            to[d * layout.lanes] = weights[d * width + x];
        }
      }
      sums[row] = std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                                        [](T w) { return std::abs(w); });
      largest[part] = std::max(largest[part], largest_size<T>(weights));
    }
  });
  const double cost = largest_cost(grid);
  pair_magnitude = cost * std::accumulate(sums.begin(), sums.end(), 0.0);
  return cost * std::ranges::max(largest);
}

template GridRun<float>::GridRun(const Grid&, const GridNeeds&, const ThreadPool&);
template GridRun<double>::GridRun(const Grid&, const GridNeeds&, const ThreadPool&);

}  // namespace sepset::local
