#include "sepset/graph/domains.hpp"

#include <algorithm>

#include "sepset/graph/table_memo.hpp"

namespace sepset {

Domains::Domains(const FactorGraph& graph, const Evidence& evidence)
    : graph_(&graph), queued_(graph.num_factors()) {
  check_evidence(graph, evidence);
  std::vector<std::uint32_t> degrees(graph.num_variables());
  TableMemo has_zeros(
      [](auto table) { return std::ranges::find(table, forbidden) != table.end(); });
  for (std::uint32_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    if (!has_zeros(table)) continue;
    consistent_ = consistent_ && !scope.empty();
    queue_.push_back(f);
    queued_[f] = 1;
    for (const Variable v : scope) ++degrees[v];
  }
  counts_.reserve(graph.num_variables());
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    open_.add_row(graph.num_states(v), 1);
    counts_.push_back(static_cast<State>(graph.num_states(v)));
    constraints_.add_row(degrees[v]);
  }
  for (const std::uint32_t f : queue_) {
    for (const Variable v : graph.factor(f).scope) constraints_[v][--degrees[v]] = f;
  }
  supported_.resize(open_.values().size());

  for (const auto& [v, state] : evidence.observations) drop_others(v, state);
  for (const auto& [v, log_likelihoods] : evidence.likelihoods) {
    for (State state = 0; state < log_likelihoods.size(); ++state) {
      if (log_likelihoods[state] == forbidden) drop(v, state);
    }
  }
  propagate();
}

State Domains::first(Variable v) const {
  return static_cast<State>(std::ranges::find(open_[v], 1) - open_[v].begin());
}

bool Domains::assign(Variable v, State state) {
  drop_others(v, state);
  return propagate();
}

bool Domains::remove(Variable v, State state) {
  drop(v, state);
  return propagate();
}

void Domains::undo(std::size_t removals) {
  for (; trail_.size() > removals; trail_.pop_back()) {
    const auto [v, state] = trail_.back();
    open_[v][state] = 1;
    ++counts_[v];
    consistent_ = true;
    conflict_.reset();
  }
}

void Domains::drop(Variable v, State state) {
  if (!allows(v, state)) return;
  open_[v][state] = 0;
  trail_.push_back({v, state});
  if (--counts_[v] == 0) consistent_ = false;
  for (const std::uint32_t f : constraints_[v]) {
    if (queued_[f] == 0) queue_.push_back(f);
    queued_[f] = 1;
  }
}

void Domains::drop_others(Variable v, State kept) {
  for (State state = 0; state < graph_->num_states(v); ++state) {
    if (state != kept) drop(v, state);
  }
}

bool Domains::propagate() {
  for (std::size_t next = 0; next < queue_.size(); ++next) {  // NOLINT(modernize-loop-convert)
    const std::uint32_t f = queue_[next];
    if (consistent_) {
      revise(f);
      if (!consistent_) conflict_ = f;
    }
    queued_[f] = 0;
  }
  queue_.clear();
  return consistent_;
}

void Domains::revise(std::size_t factor) {
  const FactorGraph::Factor view = graph_->factor(factor);
  unsupported_ = 0;
  for (const Variable v : view.scope) {
    std::fill_n(&supported_[open_.start(v)], open_[v].size(), 0);
    unsupported_ += counts_[v];
  }
  find_supports(view, 0, 0);
  if (unsupported_ == 0) return;
  for (const Variable v : view.scope) {
    for (State state = 0; state < open_[v].size(); ++state) {
      if (supported_[open_.start(v) + state] == 0) drop(v, state);
    }
  }
}

// Whether an open entry that starts with the states chosen so far is allowed.
bool Domains::find_supports(const FactorGraph::Factor& factor, std::size_t depth,
                            std::size_t entry) {
  const Variable v = factor.scope[depth];
  const auto open = open_[v];
  const bool is_last = depth + 1 == factor.scope.size();
  bool found = false;
  for (std::size_t state = 0; state < open.size() && unsupported_ > 0; ++state) {
    if (open[state] == 0) continue;
    const std::size_t next = entry * open.size() + state;
    if (is_last ? factor.log_potentials[next] == forbidden
                : !find_supports(factor, depth + 1, next))
      continue;
    found = true;
    std::uint8_t& supported = supported_[open_.start(v) + state];
    unsupported_ -= 1 - supported;
    supported = 1;
  }
  return found;
}

}  // namespace sepset
