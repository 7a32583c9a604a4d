#pragma once

#include <cstdint>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset {

// The factors of each variable, in rising order.
[[nodiscard]] Ragged<std::uint32_t> factors_of_variables(const FactorGraph& graph);

// The variables that share a factor with each variable, in rising order.
[[nodiscard]] Ragged<Variable> neighbours_of_variables(const FactorGraph& graph);

}  // namespace sepset
