#pragma once

#include <string>

#include "sepset/graph/named_graph.hpp"
#include "sepset/graph/structure/clique_tree.hpp"

// Drawings in Graphviz's language. Each names the layout that suits it.
namespace sepset {

[[nodiscard]] std::string draw_graph(const NamedGraph& named);  // With arcs if it is directed.
[[nodiscard]] std::string draw_network(const NamedGraph& named, const Network& network);
[[nodiscard]] std::string draw_factor_graph(const NamedGraph& named);
[[nodiscard]] std::string draw_clique_tree(const NamedGraph& named, const CliqueTree& tree);

}  // namespace sepset
