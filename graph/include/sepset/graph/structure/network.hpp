#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset {

struct Edge {
  Variable first;
  Variable second;
  auto operator<=>(const Edge&) const = default;
};

struct Topology {
  std::size_t num_variables = 0;
  std::vector<Edge> edges;
};

// An undirected graph on variables.
class Network {
 public:
  // The Markov network: variables are adjacent if they share a factor.
  explicit Network(const FactorGraph& graph);
  // A repeated edge counts once. Throws on a loop or an unknown variable.
  explicit Network(const Topology& topology);

  [[nodiscard]] std::size_t num_variables() const { return neighbours_.size(); }
  [[nodiscard]] std::size_t num_edges() const { return neighbours_.values().size() / 2; }
  // In rising order.
  [[nodiscard]] std::span<const Variable> neighbours(Variable v) const { return neighbours_[v]; }
  [[nodiscard]] const Ragged<Variable>& adjacency() const { return neighbours_; }
  [[nodiscard]] std::size_t degree(Variable v) const { return neighbours_[v].size(); }
  [[nodiscard]] bool adjacent(Variable a, Variable b) const;
  // Each edge once, in rising order.
  [[nodiscard]] Topology topology() const;

  bool operator==(const Network&) const = default;

 private:
  Ragged<Variable> neighbours_;
};

// The variables of each connected component, in rising order.
[[nodiscard]] Ragged<Variable> components(const Network& network);

// The neighbours of a set, given which it is independent of all else. In a moral graph they are
// the parents, the children and the children's other parents.
[[nodiscard]] std::vector<Variable> markov_blanket(const Network& network,
                                                   ListView<Variable> variables);

// What comes of removing variables of low degree first.
struct Degeneracy {
  std::vector<Variable> order;
  std::size_t value = 0;  // No variable has more neighbours later in the order.
};
[[nodiscard]] Degeneracy degeneracy(const Network& network);

}  // namespace sepset
