#include "sepset/models/image/region_crf.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {

FactorGraph region_crf(const Grid& grid, const Regions& regions) {
  const RegionGraph edges = region_graph(regions, grid);
  const std::size_t labels = grid.num_labels();
  const std::size_t width = grid.shape().width;
  require_memory(8.0 * static_cast<double>(edges.borders.size()) * labels * labels,
                 fmt::format("a CRF on {} regions with {} labels", regions.count, labels));

  std::vector<double> scores(regions.count * labels, 0);
  std::vector<double> costs(width * labels);
  for (std::size_t row = 0; row < grid.shape().rows(); ++row) {
    grid.unary.read_row(row, costs.data());
    for (std::size_t x = 0; x < width; ++x) {
      double* const sum = &scores[regions.of_pixel[row * width + x] * labels];
      for (State a = 0; a < labels; ++a) sum[a] -= costs[x * labels + a];
    }
  }
  FactorGraph graph;
  const Compatibility& pair = grid.compatibility;
  for (std::size_t r = 0; r < regions.count; ++r) {
    const std::span<double> own = std::span(scores).subspan(r * labels, labels);
    for (State a = 0; a < labels; ++a) own[a] -= pair.cost(a, a, edges.inside[r]);
    graph.add_factor({graph.add_variable(labels)}, std::span<const double>(own));
  }
  for (const RegionBorder& border : edges.borders) {
    const auto fill = [&](std::span<double> table) {
      for (State a = 0; a < labels; ++a) {
        for (State b = 0; b < labels; ++b) {
          table[a * labels + b] =
              -pair.cost(a, b, border.forward) - pair.cost(b, a, border.backward);
        }
      }
    };
    graph.add_factor({border.first, border.second}, graph.add_table(labels * labels, fill));
  }
  return graph;
}

Variable add_region_consistency(FactorGraph& graph, const Regions& regions,
                                const RegionConsistency& consistency) {
  const auto [weight, truncation] = consistency;
  if (std::isnan(weight) || weight < 0 || weight > 1e20) {
    throw Error(fmt::format("the regions' weight is {}, but must be from 0 to 1e20.", weight));
  }
  if (std::isnan(truncation) || truncation <= 0 || truncation > 1) {
    throw Error(fmt::format("the truncation is {}, but must be a share above 0 and at most 1.",
                            truncation));
  }
  regions.check(regions.shape);
  const std::size_t pixels = regions.shape.pixels();
  for (Variable p = 0; p < pixels; ++p) {
    if (p < graph.num_variables() && graph.num_states(p) == graph.num_states(0)) continue;
    throw Error(
        fmt::format("the graph must begin with {} variables of the same labels, one for "
                    "each pixel of the regions.",
                    pixels));
  }

  // The cost of "free" is spread over the pixels, so that it is a pair cost like the others.
  const std::size_t labels = graph.num_states(0);
  std::vector<double> table(labels * (labels + 1), -weight);
  for (State a = 0; a < labels; ++a) {
    table[a * (labels + 1) + a] = 0;
    table[a * (labels + 1) + labels] = -weight * truncation;
  }
  const FactorGraph::Table shared = graph.add_table(table);
  const auto first = static_cast<Variable>(graph.num_variables());
  for (std::size_t r = 0; r < regions.count; ++r) graph.add_variable(labels + 1);
  for (Variable p = 0; p < pixels; ++p) graph.add_factor({p, first + regions.of_pixel[p]}, shared);
  return first;
}

}  // namespace sepset
