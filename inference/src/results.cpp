#include "sepset/inference/results.hpp"

#include <array>

namespace sepset {

std::string_view name_of(Guarantee guarantee) {
  constexpr std::array names = {"exact", "lower-bound", "upper-bound", "estimate"};
  return names[static_cast<std::size_t>(guarantee)];
}

Marginals variable_rows(const FactorGraph& graph) {
  Marginals rows;
  for (Variable v = 0; v < graph.num_variables(); ++v) rows.add_row(graph.num_states(v));
  return rows;
}

Marginals factor_rows(const FactorGraph& graph) {
  Marginals rows;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    rows.add_row(graph.factor(f).log_potentials.size());
  }
  return rows;
}

}  // namespace sepset
