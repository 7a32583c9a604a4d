#include "sepset/graph/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {
namespace {

// Calls visit(p, q, weight) for the edges from a row, given room for their weights.
template <class Visit>
void for_each_edge(const Grid& grid, std::span<const Direction> directions, std::size_t row,
                   std::vector<double>& weights, Visit visit) {
  const std::size_t width = grid.shape().width;
  weights.resize(directions.size() * width);
  grid.read_weights(row, weights.data(), width);
  for (std::size_t d = 0; d < directions.size(); ++d) {
    const auto [begin, end] = directions[d].columns(grid.shape(), row);
    for (std::size_t x = begin; x < end; ++x) {
      const std::size_t p = row * width + x;
      visit(p, p + static_cast<std::size_t>(directions[d].offset), weights[d * width + x]);
    }
  }
}

void check_labelling(const Grid& grid, std::span<const State> labels) {
  if (labels.size() != grid.num_pixels()) {
    throw Error(fmt::format("there are {} labels for a grid that is {}, which has {} pixels.",
                            labels.size(), grid.shape().text(), grid.num_pixels()));
  }
  const auto bad = std::ranges::find_if(labels, [&](State l) { return l >= grid.num_labels(); });
  if (bad == labels.end()) return;
  throw Error(fmt::format("{} is given label {}, but there are only {} labels.",
                          grid.shape().place(static_cast<std::size_t>(bad - labels.begin())), *bad,
                          grid.num_labels()));
}

}  // namespace

void Grid::check() const {
  if (unary.values().empty()) throw Error("the grid has no unary costs.");
  compatibility.check_labels(num_labels());
  const std::size_t num_directions = directions().size();
  if (!std::isfinite(weight)) {
    throw Error(fmt::format("the weight of the edges is {}, but must be finite.", weight));
  }
  if (edge_weights.empty()) return;
  edge_weights.require_shape("the edge weights, with a channel for each direction,", shape(),
                             num_directions);
}

template <class Real>
void Grid::read_weights(std::size_t row, Real* to, std::size_t stride) const {
  constexpr Real largest = std::numeric_limits<Real>::max();
  const Real least = compatibility.forbids() ? 0 : -largest;
  const auto legal = [&](Real w) { return (w >= least ? 1U : 0U) & (w <= largest ? 1U : 0U); };
  if (!edge_weights.empty()) edge_weights.read_planes(row, to, stride);
  for (const Direction& direction : directions()) {
    const auto [begin, end] = direction.columns(shape(), row);
    const std::span<Real> inside(to + begin, to + end);
    std::fill(to, to + begin, 0);
    std::fill(to + end, to + shape().width, 0);
    if (edge_weights.empty()) {
      std::ranges::fill(inside, static_cast<Real>(weight / direction.length));
    } else {
      for (Real& w : inside) w *= static_cast<Real>(weight);
    }
    unsigned all_legal = 1;
    for (const Real w : inside) all_legal &= legal(w);
    if (all_legal == 0) {
      const Real* const bad = std::find_if_not(to + begin, to + end, legal);
      throw Error(fmt::format(
          "the edge from {} by the step ({}, {}, {}) has weight {}; {}.",
          shape().place(row * shape().width + static_cast<std::size_t>(bad - to)), direction.dx,
          direction.dy, direction.dz, std::isnan(*bad) ? "NaN" : fmt::format("{}", *bad),
          std::isfinite(*bad) ? "it cannot be negative, as some labels cost +inf together"
                              : "a weight is finite"));
    }
    to += stride;
  }
}

template void Grid::read_weights(std::size_t, float*, std::size_t) const;
template void Grid::read_weights(std::size_t, double*, std::size_t) const;

double Grid::energy(std::span<const State> labels, std::size_t threads) const {
  check();
  check_labelling(*this, labels);
  const std::size_t width = shape().width;
  const std::vector<Direction> steps = directions();
  std::vector<double> sums(shape().rows());
  ThreadPool(threads).for_ranges(sums.size(), [&](std::size_t, std::size_t first, std::size_t end) {
    std::vector<double> costs(width * num_labels());
    std::vector<double> weights;
    for (std::size_t row = first; row < end; ++row) {
      unary.read_row(row, costs.data());
      double sum = 0;
      for (std::size_t x = 0; x < width; ++x)
        sum += costs[x * num_labels() + labels[row * width + x]];
      for_each_edge(*this, steps, row, weights, [&](std::size_t p, std::size_t q, double w) {
        sum += compatibility.cost(labels[p], labels[q], w);
      });
      sums[row] = sum;
    }
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

FactorGraph to_factor_graph(const Grid& grid) {
  grid.check();
  const std::size_t labels = grid.num_labels();
  const std::vector<Direction> directions = grid.directions();
  const std::size_t tables = grid.edge_weights.empty() ? 0 : directions.size();
  const std::size_t per_pixel =
      8 * (labels + tables * labels * labels) + 32 * (1 + directions.size());
  require_memory(static_cast<double>(grid.num_pixels()) * static_cast<double>(per_pixel),
                 "the factor graph of a grid that is " + grid.shape().text());

  FactorGraph graph;
  std::vector<double> numbers(grid.shape().width * labels);
  for (std::size_t row = 0; row < grid.shape().rows(); ++row) {
    grid.unary.read_row(row, numbers.data());
    for (double& cost : numbers) cost = -cost;
    for (std::size_t x = 0; x < grid.shape().width; ++x) {
      graph.add_factor({graph.add_variable(labels)},
                       std::span<const double>(numbers).subspan(x * labels, labels));
    }
  }
  std::unordered_map<double, FactorGraph::Table> by_weight;
  for (std::size_t row = 0; row < grid.shape().rows(); ++row) {
    for_each_edge(grid, directions, row, numbers, [&](std::size_t p, std::size_t q, double weight) {
      if (weight == 0) return;
      const auto [table, is_new] = by_weight.try_emplace(weight);
      if (is_new) table->second = add_table(graph, grid.compatibility, labels, weight);
      graph.add_factor({static_cast<Variable>(p), static_cast<Variable>(q)}, table->second);
    });
  }
  return graph;
}

}  // namespace sepset
