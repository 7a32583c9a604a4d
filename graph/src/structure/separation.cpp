#include "sepset/graph/structure/separation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "sepset/graph/support/error.hpp"
#include "structure/adjacency.hpp"

namespace sepset {
namespace {

// How a path may go on from a variable depends on how it came, so each variable is two vertices.
Variable from_child(Variable v) { return 2 * v; }
Variable from_parent(Variable v) { return 2 * v + 1; }

// The steps of an open path (Koller and Friedman, 2009, algorithm 3.1).
Adjacency open_steps(const Dag& dag, std::span<const Variable> given) {
  std::vector<bool> is_given(dag.num_variables());
  for (const Variable v : given) is_given[v] = true;
  std::vector<bool> opens_collider = is_given;
  const auto order = dag.topological_order();
  for (std::size_t k = order.size(); k-- > 0;) {
    if (!opens_collider[order[k]]) continue;
    for (const Variable parent : dag.parents(order[k])) opens_collider[parent] = true;
  }

  Adjacency steps;
  std::vector<Variable> row;
  for (Variable v = 0; v < dag.num_variables(); ++v) {
    const bool passes = !is_given[v];
    for (const bool may_climb : {passes, static_cast<bool>(opens_collider[v])}) {
      row.clear();
      if (may_climb) std::ranges::transform(dag.parents(v), std::back_inserter(row), from_child);
      if (passes) std::ranges::transform(dag.children(v), std::back_inserter(row), from_parent);
      steps.add_row(row);
    }
  }
  return steps;
}

}  // namespace

std::optional<Variable> Independence::shared_variable() const {
  std::unordered_map<Variable, const std::vector<Variable>*> owners;
  for (const auto* set : {&first, &second, &given}) {
    for (const Variable v : *set) {
      if (owners.try_emplace(v, set).first->second != set) return v;
    }
  }
  return std::nullopt;
}

void Independence::check(std::size_t num_variables) const {
  for (const auto* set : {&first, &second, &given}) check_variables(*set, num_variables);
  if (const auto v = shared_variable()) {
    throw Error(fmt::format("variable {} is in two of the sets, which must be disjoint.", *v));
  }
}

Separation separation(const Network& network, const Independence& statement) {
  statement.check(network.num_variables());
  return {shortest_path(network.adjacency(), statement.first, statement.second, statement.given)};
}

Separation d_separation(const Dag& dag, const Independence& statement) {
  statement.check(dag.num_variables());
  std::vector<Variable> sources;
  std::vector<Variable> targets;
  std::ranges::transform(statement.first, std::back_inserter(sources), from_child);
  std::ranges::transform(statement.second, std::back_inserter(targets), from_child);
  std::ranges::transform(statement.second, std::back_inserter(targets), from_parent);
  std::vector<Variable> path = shortest_path(open_steps(dag, statement.given), sources, targets);
  for (Variable& vertex : path) vertex /= 2;
  return {path};
}

}  // namespace sepset
