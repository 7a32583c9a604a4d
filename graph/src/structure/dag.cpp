#include "sepset/graph/structure/dag.hpp"

#include "sepset/graph/support/error.hpp"
#include "structure/adjacency.hpp"

namespace sepset {
namespace {

Topology arcs_of(const NamedGraph& named) {
  if (!named.directed) throw Error("the graph has no arcs: it is not a Bayesian network.");
  Topology arcs{named.graph.num_variables()};
  for (std::size_t f = 0; f < named.graph.num_factors(); ++f) {
    const auto scope = named.graph.factor(f).scope;
    for (std::size_t k = 0; k + 1 < scope.size(); ++k)
      arcs.edges.push_back({scope[k], scope.back()});
  }
  return arcs;
}

}  // namespace

Dag::Dag(const Topology& arcs)
    : parents_(adjacency_of(arcs, Direction::backward)),
      children_(adjacency_of(arcs, Direction::forward)),
      order_(successors_first(parents_)) {}

Dag::Dag(const NamedGraph& named) : Dag(arcs_of(named)) {}

Network moralise(const Dag& dag) {
  Topology moral{dag.num_variables()};
  for (Variable child = 0; child < dag.num_variables(); ++child) {
    const auto parents = dag.parents(child);
    for (std::size_t i = 0; i < parents.size(); ++i) {
      moral.edges.push_back({parents[i], child});
      for (std::size_t j = 0; j < i; ++j) moral.edges.push_back({parents[j], parents[i]});
    }
  }
  return Network(moral);
}

}  // namespace sepset
