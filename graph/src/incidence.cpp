#include "sepset/graph/incidence.hpp"

#include <algorithm>
#include <numeric>

namespace sepset {

Ragged<std::uint32_t> factors_of_variables(const FactorGraph& graph) {
  std::vector<std::uint32_t> counts(graph.num_variables());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    for (const Variable v : graph.factor(f).scope) ++counts[v];
  }
  Ragged<std::uint32_t> factors;
  factors.reserve(counts.size(), std::reduce(counts.begin(), counts.end(), std::size_t{0}));
  for (const std::uint32_t count : counts) factors.add_row(count);
  for (auto f = static_cast<std::uint32_t>(graph.num_factors()); f-- > 0;) {
    for (const Variable v : graph.factor(f).scope) factors[v][--counts[v]] = f;
  }
  return factors;
}

Ragged<Variable> neighbours_of_variables(const FactorGraph& graph) {
  const Ragged<std::uint32_t> factors = factors_of_variables(graph);
  Ragged<Variable> neighbours;
  neighbours.reserve(factors.size(), factors.values().size());
  std::vector<Variable> row;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    row.clear();
    for (const std::uint32_t f : factors[v]) {
      std::ranges::remove_copy(graph.factor(f).scope, std::back_inserter(row), v);
    }
    std::ranges::sort(row);
    row.erase(std::unique(row.begin(), row.end()), row.end());
    neighbours.add_row(row);
  }
  return neighbours;
}

}  // namespace sepset
