#include "local/open_graph.hpp"

#include <algorithm>

#include "sepset/graph/domains.hpp"

namespace sepset::local {

void extend_entries(std::vector<std::size_t>& entries, std::size_t num_states,
                    std::span<const State> open) {
  const std::size_t before = entries.size();
  entries.resize(before * open.size());
  for (std::size_t k = before; k-- > 0;) {
    const std::size_t start = entries[k] * num_states;
    for (std::size_t s = 0; s < open.size(); ++s) entries[k * open.size() + s] = start + open[s];
  }
}

OpenGraph::OpenGraph(const FactorGraph& original, const Evidence& evidence) : original_(&original) {
  const Domains domains(original, evidence);
  if (!domains.consistent()) throw Impossible();
  bool is_open = domains.trail().empty() && evidence.likelihoods.empty();
  for (Variable v = 0; v < original.num_variables() && is_open; ++v) is_open = domains.count(v) > 1;
  if (is_open) return;

  for (Variable v = 0; v < original.num_variables(); ++v) {
    auto next = states_.add_row(domains.count(v)).begin();
    for (State state = 0; state < original.num_states(v); ++state) {
      if (domains.allows(v, state)) *next++ = state;
    }
  }
  cut(evidence);
}

void OpenGraph::cut(const Evidence& evidence) {
  FactorGraph& graph = cut_.emplace();
  for (Variable v = 0; v < states_.size(); ++v) graph.add_variable(states_[v].size());

  std::vector<Variable> open_scope;
  std::vector<std::size_t> entries;
  std::vector<double> table;
  const auto add_cut_factor = [&](std::span<const Variable> scope, std::span<const double> whole) {
    open_scope.clear();
    std::ranges::copy_if(scope, std::back_inserter(open_scope),
                         [&](Variable v) { return states_[v].size() > 1; });
    list_entries(scope, entries);
    table.resize(entries.size());
    std::ranges::transform(entries, table.begin(), [&](std::size_t at) { return whole[at]; });
    graph.add_factor(open_scope, table);
  };
  const auto is_whole = [&](Variable v) {
    return states_[v].size() > 1 && states_[v].size() == original_->num_states(v);
  };
  // Tables that are not cut stay shared. They mostly come in rising order, which keeps this sorted.
  using Copy = std::pair<const double*, FactorGraph::Table>;
  std::vector<Copy> copies;
  const auto copy_of = [&](std::span<const double> whole) {
    if (copies.empty() || copies.back().first < whole.data()) {
      return copies.emplace_back(whole.data(), graph.add_table(whole)).second;
    }
    const auto found = std::ranges::lower_bound(copies, whole.data(), {}, &Copy::first);
    return found->first == whole.data() ? found->second : graph.add_table(whole);
  };

  for (std::size_t f = 0; f < original_->num_factors(); ++f) {
    const auto [scope, whole] = original_->factor(f);
    if (std::ranges::all_of(scope, is_whole)) {
      open_scope.assign(scope.begin(), scope.end());
      graph.add_factor(open_scope, copy_of(whole));
    } else {
      add_cut_factor(scope, whole);
    }
  }
  for (const auto& [v, likelihoods] : evidence.likelihoods) add_cut_factor({&v, 1}, likelihoods);
}

void OpenGraph::list_entries(std::span<const Variable> scope,
                             std::vector<std::size_t>& entries) const {
  entries.assign(1, 0);
  for (const Variable v : scope) extend_entries(entries, original_->num_states(v), states_[v]);
}

Assignment OpenGraph::original_assignment(Assignment assignment) const {
  for (Variable v = 0; v < assignment.size(); ++v) assignment[v] = original_state(v, assignment[v]);
  return assignment;
}

Marginals OpenGraph::original_variable_rows(Marginals rows) const {
  if (!cut_) return rows;
  Marginals whole = variable_rows(*original_);
  for (Variable v = 0; v < rows.size(); ++v) {
    for (State s = 0; s < rows[v].size(); ++s) whole[v][states_[v][s]] = rows[v][s];
  }
  return whole;
}

Marginals OpenGraph::original_factor_rows(Marginals rows) const {
  if (!cut_) return rows;
  Marginals whole = factor_rows(*original_);
  std::vector<std::size_t> entries;
  for (std::size_t f = 0; f < whole.size(); ++f) {
    list_entries(original_->factor(f).scope, entries);
    for (std::size_t k = 0; k < entries.size(); ++k) whole[f][entries[k]] = rows[f][k];
  }
  return whole;
}

}  // namespace sepset::local
