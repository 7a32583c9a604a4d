#pragma once

#include <optional>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/budget.hpp"

namespace sepset::local {

// A growing set of factors without a cycle.
class Forest {
 public:
  explicit Forest(std::size_t num_variables);

  // Adds the factor, unless two of its variables are already connected.
  bool try_add(std::span<const Variable> scope);

 private:
  Variable root_of(Variable v);

  std::vector<Variable> parents_;
  std::vector<Variable> roots_;
};

// The first factor that closes a cycle in the factor graph, if one does.
[[nodiscard]] std::optional<std::size_t> find_cycle(const FactorGraph& graph);

// Each variable comes after a neighbour, unless it is the first of its component.
[[nodiscard]] std::vector<Variable> breadth_first_order(const FactorGraph& graph);

// For each factor, the share of some forests that hold it. No share is 0.
[[nodiscard]] std::vector<double> forest_shares(const FactorGraph& graph, const Deadline& deadline);

}  // namespace sepset::local
