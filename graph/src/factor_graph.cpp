#include "sepset/graph/factor_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/error.hpp"

namespace sepset {

void FactorGraph::reserve(const Sizes& sizes) {
  num_states_.reserve(sizes.variables);
  log_potentials_.reserve(sizes.table_entries);
  table_starts_.reserve(sizes.factors + 1);
  scopes_.reserve(sizes.scope_entries);
  scope_starts_.reserve(sizes.factors + 1);
  factor_tables_.reserve(sizes.factors);
}

Variable FactorGraph::add_variable(std::size_t num_states) {
  constexpr std::size_t limit = std::numeric_limits<State>::max();
  if (num_states == 0 || num_states > limit) {
    throw Error(fmt::format("variable {} has {} states, but must have from 1 to {}.",
                            num_variables(), num_states, limit));
  }
  num_states_.push_back(static_cast<State>(num_states));
  return static_cast<Variable>(num_variables() - 1);
}

FactorGraph::Table FactorGraph::add_table(std::span<const double> log_potentials) {
  return add_table(log_potentials.size(), [&](std::span<double> table) {
    std::ranges::copy(log_potentials, table.begin());
  });
}

FactorGraph::Table FactorGraph::close_table() {
  const auto table = std::span(log_potentials_).subspan(table_starts_.back());
  const auto bad = std::ranges::find_if_not(table, [](double value) { return value < -forbidden; });
  if (bad != table.end()) {
    throw Error(fmt::format("entry {} of a table is {}; a log-potential is finite or -inf.",
                            bad - table.begin(), *bad));
  }
  table_starts_.push_back(log_potentials_.size());
  return Table{table_starts_.size() - 2};
}

void FactorGraph::check_scope(std::span<const Variable> scope, std::size_t table_size) const {
  double joint_states = 1;
  for (const Variable variable : scope) {
    if (variable >= num_variables()) {
      throw Error(fmt::format("factor {} names variable {}, but there are only {} variables.",
                              num_factors(), variable, num_variables()));
    }
    if (std::ranges::count(scope, variable) > 1) {
      throw Error(fmt::format("factor {} names variable {} twice.", num_factors(), variable));
    }
    joint_states *= num_states_[variable];
  }
  if (joint_states != static_cast<double>(table_size)) {
    throw Error(fmt::format("factor {} has {} entries, but its scope has {} joint states.",
                            num_factors(), table_size, joint_states));
  }
}

std::size_t FactorGraph::add_factor(ListView<Variable> scope, Table table) {
  if (static_cast<std::size_t>(table) >= table_starts_.size() - 1) {
    throw Error(fmt::format("factor {} names a table of another graph.", num_factors()));
  }
  check_scope(scope, this->table(table).size());
  scopes_.insert(scopes_.end(), scope.begin(), scope.end());
  scope_starts_.push_back(scopes_.size());
  factor_tables_.push_back(table);
  return num_factors() - 1;
}

std::size_t FactorGraph::add_factor(ListView<Variable> scope, ListView<double> log_potentials) {
  return add_factor(scope, add_table(log_potentials));
}

std::size_t FactorGraph::entry(std::size_t factor, std::span<const State> assignment) const {
  std::size_t index = 0;
  for (const Variable variable : this->factor(factor).scope) {
    index = index * num_states_[variable] + assignment[variable];
  }
  return index;
}

double FactorGraph::log_score(std::span<const State> assignment) const {
  if (assignment.size() != num_variables()) {
    throw Error(fmt::format("the assignment has {} states, but the graph has {} variables.",
                            assignment.size(), num_variables()));
  }
  for (std::size_t v = 0; v < num_variables(); ++v) {
    if (assignment[v] < num_states_[v]) continue;
    throw Error(fmt::format("variable {} is given state {}, but has only {} states.", v,
                            assignment[v], num_states_[v]));
  }
  double score = 0;
  for (std::size_t f = 0; f < num_factors(); ++f) {
    score += factor(f).log_potentials[entry(f, assignment)];
  }
  return score;
}

}  // namespace sepset
