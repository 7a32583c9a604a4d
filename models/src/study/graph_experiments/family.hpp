#pragma once

#include <cmath>

#include "graph_study/design.hpp"

namespace sepset {

// The member of a family with about so many variables, under the options of either experiment.
[[nodiscard]] GeneratedGraph member_of(Shape family, std::size_t variables, double coupling,
                                       const auto& options) {
  const auto side = static_cast<std::size_t>(std::llround(std::sqrt(variables)));
  return {{.shape = family, .size = has_sides(family) ? side : variables, .degree = options.degree},
          {.potential = options.states == 2 ? Potential::ising : Potential::potts,
           .states = options.states,
           .interaction = options.interaction,
           .coupling = coupling,
           .field = options.field}};
}

}  // namespace sepset
