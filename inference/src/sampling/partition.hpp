#pragma once

#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset::sampling {

// The variables, cut into blocks that can each be drawn exactly.
//
// A variable's parents are its neighbours that come before it in its block, and its family is those
// and then itself. Its parents all lie in the family of the last of them. So summing out a block
// from its end needs no table but the families'. With pairwise factors and no triangles a block is
// an induced tree; in general it is a tree of small cliques.
struct Partition {
  Ragged<Variable> families;              // Block after block. Each block's first has no parents.
  std::vector<std::uint32_t> block_ends;  // Among the families.
};

// Each variable on its own, in order.
[[nodiscard]] Partition single_sites(const FactorGraph& graph);

// Random blocks, each grown as far as it will go. They follow factors with zeros first, since the
// variables of those often can move only together.
[[nodiscard]] Partition grow_trees(const FactorGraph& graph,
                                   const Ragged<std::uint32_t>& factors_of, Random& random);

}  // namespace sepset::sampling
