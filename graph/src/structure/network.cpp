#include "sepset/graph/structure/network.hpp"

#include <algorithm>
#include <set>

#include "sepset/graph/incidence.hpp"
#include "structure/adjacency.hpp"

namespace sepset {

Network::Network(const FactorGraph& graph) : neighbours_(neighbours_of_variables(graph)) {}

Network::Network(const Topology& topology) : neighbours_(adjacency_of(topology, Direction::both)) {}

bool Network::adjacent(Variable a, Variable b) const {
  return std::ranges::binary_search(neighbours(a), b);
}

Topology Network::topology() const {
  Topology result{num_variables()};
  result.edges.reserve(num_edges());
  for (Variable v = 0; v < num_variables(); ++v) {
    for (const Variable u : neighbours(v)) {
      if (v < u) result.edges.push_back({v, u});
    }
  }
  return result;
}

Ragged<Variable> components(const Network& network) {
  return group_by(component_labels(network.adjacency()));
}

std::vector<Variable> markov_blanket(const Network& network, ListView<Variable> variables) {
  check_variables(variables, network.num_variables());
  std::set<Variable> blanket;
  for (const Variable v : variables) {
    blanket.insert(network.neighbours(v).begin(), network.neighbours(v).end());
  }
  for (const Variable v : variables) blanket.erase(v);
  return {blanket.begin(), blanket.end()};
}

Degeneracy degeneracy(const Network& network) { return core_order(network.adjacency()); }

}  // namespace sepset
