// A state is safe if its variable can move there from every allowed labelling. The variable is then
// held at it, which may make a state of a neighbour safe. Once all are held, every labelling has a
// path to one and the same. The converse is false, but the exact question is PSPACE-complete.

#include "graph/single_moves.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace sepset::crf {
namespace {

class SafeStates {
 public:
  SafeStates(const GraphSchema& schema, const GraphExamples& examples, std::size_t graph)
      : constraints_(examples.num_variables(graph)) {
    for (const KindId kind : examples.kinds(graph))
      domains_.emplace_back(schema.num_states[kind], true);
    for (std::size_t f = 0; f < examples.num_factors(graph); ++f) {
      const auto [group, scope, features] = examples.factor(graph, f);
      const std::vector<std::uint32_t>& entries = schema.groups[group].forbidden_entries;
      if (entries.empty()) continue;
      if (scope.size() == 1) {
        for (const std::uint32_t state : entries) domains_[scope[0]][state] = false;
        continue;
      }
      const auto [sorted, is_new] = sorted_entries_.try_emplace(group, entries);
      if (is_new) std::ranges::sort(sorted->second);
      for (const Variable v : scope) constraints_[v].push_back({scope, sorted->second});
    }
  }

  bool hold_all() {
    std::vector<bool> is_held(domains_.size());
    std::vector<bool> is_waiting(domains_.size(), true);
    std::vector<Variable> waiting(domains_.size());
    std::iota(waiting.begin(), waiting.end(), 0);
    for (std::size_t next = 0; next < waiting.size(); ++next) {
      const Variable v = waiting[next];
      is_waiting[v] = false;
      is_held[v] = hold(v);
      if (!is_held[v]) continue;
      for (const Constraint& constraint : constraints_[v]) {
        for (const Variable u : constraint.scope) {
          if (is_held[u] || is_waiting[u]) continue;
          is_waiting[u] = true;
          waiting.push_back(u);
        }
      }
    }
    return std::ranges::count(is_held, false) == 0;
  }

 private:
  struct Constraint {
    std::span<const Variable> scope;
    std::span<const std::uint32_t> entries;  // The forbidden ones, in rising order.
  };

  bool hold(Variable v) {
    std::vector<bool> is_safe = domains_[v];
    for (const Constraint& constraint : constraints_[v]) {
      for (const std::uint32_t entry : constraint.entries) strike(constraint, entry, v, is_safe);
    }
    const auto safe = std::find(is_safe.begin(), is_safe.end(), true);
    if (safe == is_safe.end()) return false;
    domains_[v].assign(is_safe.size(), false);
    domains_[v][safe - is_safe.begin()] = true;
    return true;
  }

  // The state that a forbidden entry gives v is unsafe if v can get there from an allowed one.
  void strike(const Constraint& constraint, std::size_t entry, Variable v,
              std::vector<bool>& is_safe) const {
    std::size_t own_step = 0;
    for (std::size_t k = constraint.scope.size(), step = 1; k-- > 0;) {
      const Variable u = constraint.scope[k];
      const std::vector<bool>& states = u == v ? is_safe : domains_[u];
      if (!states[entry / step % states.size()]) return;
      if (u == v) own_step = step;
      step *= states.size();
    }
    const std::size_t state = entry / std::max<std::size_t>(own_step, 1) % is_safe.size();
    for (std::size_t from = 0; from < is_safe.size() && is_safe[state]; ++from) {
      const std::size_t source = entry - state * own_step + from * own_step;
      if (domains_[v][from] && !std::ranges::binary_search(constraint.entries, source))
        is_safe[state] = false;
    }
  }

  std::vector<std::vector<bool>> domains_;
  std::unordered_map<GroupId, std::vector<std::uint32_t>> sorted_entries_;
  std::vector<std::vector<Constraint>> constraints_;  // Of each variable.
};

}  // namespace

bool single_moves_connect(const GraphSchema& schema, const GraphExamples& examples,
                          std::size_t graph) {
  return SafeStates(schema, examples, graph).hold_all();
}

}  // namespace sepset::crf
