#pragma once

#include <cstdint>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/structure/network.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset {

// Variables of one colour share no factor, so they can be updated side by side.
struct Colouring {
  std::vector<std::uint32_t> colours;  // Of each variable.
  Ragged<Variable> classes;            // The variables of each colour, in rising order.
};

// Greedy, in linear time. Bipartite and chordal graphs get the fewest colours possible.
[[nodiscard]] Colouring colour_variables(const Network& network);
[[nodiscard]] Colouring colour_variables(const FactorGraph& graph);

}  // namespace sepset
