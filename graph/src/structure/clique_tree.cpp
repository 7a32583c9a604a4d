#include "sepset/graph/structure/clique_tree.hpp"

#include <algorithm>

#include "sepset/graph/structure/elimination.hpp"

namespace sepset {

Network triangulate(const FactorGraph& graph, std::span<const Variable> order) {
  const Ragged<Variable> cliques = elimination_cliques(graph, order);
  require_memory(32.0 * static_cast<double>(cliques.values().size()), "the triangulation");
  Topology filled{graph.num_variables()};
  filled.edges.reserve(cliques.values().size());
  for (std::size_t k = 0; k < cliques.size(); ++k) {
    for (const Variable v : cliques[k].subspan(1)) filled.edges.push_back({order[k], v});
  }
  return Network(filled);
}

// Undoes the elimination (Blair and Peyton, 1993). A variable's later neighbours lie in the clique
// of the first of them. It joins that clique if they fill it, and otherwise starts a child.
CliqueTree clique_tree(const FactorGraph& graph, std::span<const Variable> order) {
  const Ragged<Variable> eliminated = elimination_cliques(graph, order);
  CliqueTree tree;
  std::vector<std::size_t> homes(graph.num_variables());  // The clique that each variable joined.
  std::vector<std::span<const Variable>> members;
  for (std::size_t k = eliminated.size(); k-- > 0;) {
    const auto later = eliminated[k].subspan(1);
    std::size_t home = later.empty() ? CliqueTree::no_parent : homes[later.front()];
    if (later.empty() || later.size() < members[home].size()) {
      tree.parents.push_back(home);
      std::ranges::sort(tree.sepsets.add_row(later));
      home = members.size();
      members.emplace_back();
    }
    homes[order[k]] = home;
    members[home] = eliminated[k];
  }
  for (const auto clique : members) std::ranges::sort(tree.cliques.add_row(clique));
  return tree;
}

}  // namespace sepset
