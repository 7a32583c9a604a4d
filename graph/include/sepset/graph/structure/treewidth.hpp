#pragma once

#include "sepset/graph/structure/elimination.hpp"
#include "sepset/graph/structure/network.hpp"

namespace sepset {

// The treewidth of a graph is at least that of any minor, and so at least its least degree.
[[nodiscard]] std::size_t treewidth_lower_bound(const Network& network, const Budget& budget = {});

struct TreewidthBounds {
  std::size_t lower = 0;
  std::size_t upper = 0;
  // The order with the smallest tables. With mixed numbers of states it can be wider than `upper`.
  EliminationOrder order;
};

// The bounds meet on a chordal graph.
[[nodiscard]] TreewidthBounds treewidth_bounds(const FactorGraph& graph,
                                               const EliminationOptions& options = {});

}  // namespace sepset
