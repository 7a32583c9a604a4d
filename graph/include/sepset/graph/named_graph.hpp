#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/string_table.hpp"

namespace sepset {

// A factor graph as a file holds it. What has no name goes by its index.
struct NamedGraph {
  FactorGraph graph;
  std::vector<std::string> variable_names;            // Empty, or one for each variable.
  std::vector<std::vector<std::string>> state_names;  // Empty, or a list for each variable.
  // A Bayesian network: each factor is the distribution of its last variable given the others.
  bool directed = false;

  [[nodiscard]] std::string name(Variable variable) const;
  [[nodiscard]] std::string name(Variable variable, State state) const;

  // Each throws if there is no such one, and lists those that there are.
  [[nodiscard]] Variable variable(std::string_view name) const;
  [[nodiscard]] std::vector<Variable> variables(std::span<const std::string> names) const;
  [[nodiscard]] State state(Variable variable, std::string_view name) const;

  [[nodiscard]] std::optional<State> find_state(Variable variable, std::string_view name) const;
};

// Finds variables by name in constant time. The graph must outlive it.
class VariableIndex {
 public:
  explicit VariableIndex(const NamedGraph& named);  // Throws if two variables share a name.

  [[nodiscard]] std::optional<Variable> find(std::string_view name) const;
  [[nodiscard]] Variable at(std::string_view name) const;  // Throws as NamedGraph::variable does.

 private:
  const NamedGraph* named_;
  StringTable names_;
};

}  // namespace sepset
