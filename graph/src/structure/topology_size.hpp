#pragma once

#include "sepset/graph/structure/generators.hpp"

namespace sepset {

// In doubles, which no request can overflow.
struct TopologySize {
  double variables = 0;
  double edges = 0;  // Expected, where the number is random.
};

// Throws if there is no such graph.
[[nodiscard]] TopologySize size_of(const TopologyOptions& options);

// With the default filled in.
[[nodiscard]] double probability_of(const TopologyOptions& options);

}  // namespace sepset
