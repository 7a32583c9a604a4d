#pragma once

#include "sepset/graph/named_graph.hpp"
#include "sepset/graph/structure/network.hpp"

namespace sepset {

// The arcs of a Bayesian network.
class Dag {
 public:
  // Each edge runs from parent to child. Throws if they form a cycle.
  explicit Dag(const Topology& arcs);
  // Throws unless the graph is directed.
  explicit Dag(const NamedGraph& named);

  [[nodiscard]] std::size_t num_variables() const { return parents_.size(); }
  [[nodiscard]] std::size_t num_arcs() const { return parents_.values().size(); }
  // Both in rising order.
  [[nodiscard]] std::span<const Variable> parents(Variable v) const { return parents_[v]; }
  [[nodiscard]] std::span<const Variable> children(Variable v) const { return children_[v]; }
  // Parents come before their children.
  [[nodiscard]] std::span<const Variable> topological_order() const { return order_; }

 private:
  Ragged<Variable> parents_;
  Ragged<Variable> children_;
  std::vector<Variable> order_;
};

// Joins the parents of each variable, and drops the directions.
[[nodiscard]] Network moralise(const Dag& dag);

}  // namespace sepset
