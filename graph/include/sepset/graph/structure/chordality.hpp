#pragma once

#include <vector>

#include "sepset/graph/structure/network.hpp"

namespace sepset {

// Either answer comes with its proof.
struct Chordality {
  std::vector<Variable> perfect_order;    // Eliminating in this order adds no edge.
  std::vector<Variable> chordless_cycle;  // Of four or more variables.

  [[nodiscard]] bool chordal() const { return chordless_cycle.empty(); }
};

[[nodiscard]] Chordality chordality(const Network& network);

}  // namespace sepset
