#pragma once

#include <limits>
#include <span>
#include <vector>

#include "sepset/graph/structure/network.hpp"

// `order` is an elimination order, such as find_elimination_order() gives.
namespace sepset {

// The Markov network with the edges that elimination adds, which make it chordal.
[[nodiscard]] Network triangulate(const FactorGraph& graph, std::span<const Variable> order);

// A junction tree without its tables, or one for each component. The cliques that hold any one
// variable are connected.
struct CliqueTree {
  static constexpr std::size_t no_parent = std::numeric_limits<std::size_t>::max();

  Ragged<Variable> cliques;          // The maximal ones of the triangulation, each in rising order.
  std::vector<std::size_t> parents;  // A parent comes before its children.
  Ragged<Variable> sepsets;          // What each clique shares with its parent.
};

[[nodiscard]] CliqueTree clique_tree(const FactorGraph& graph, std::span<const Variable> order);

}  // namespace sepset
