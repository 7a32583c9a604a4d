#include "sepset/inference/allowed_assignment.hpp"

#include <fmt/core.h>

#include <queue>

#include "sepset/graph/domains.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset {
namespace {

constexpr std::size_t first_restart = 50;  // In dead ends. Each run is half as long again.

// Backtracking that keeps arc consistency. It branches on the variable with the most blame for dead
// ends per open state (Boussemart et al., 2004), and tries the state that it had last.
class Search {
 public:
  Search(const FactorGraph& graph, const AllowedAssignmentOptions& options)
      : graph_(graph),
        options_(options),
        deadline_(options.budget),
        random_(options.seed),
        domains_(graph, options.evidence),
        states_(graph.num_variables()),
        blame_(graph.num_variables()) {
    for (Variable v = 0; v < graph.num_variables(); ++v) {
      states_[v] = options.preferred != nullptr
                       ? (*options.preferred)[v]
                       : static_cast<State>(random_.below(graph.num_states(v)));
      if (states_[v] >= graph.num_states(v)) {
        throw Error(fmt::format("variable {} is given state {}, but has only {} states.", v,
                                states_[v], graph.num_states(v)));
      }
      blame_[v] = static_cast<double>(domains_.constraints(v).size()) + random_.uniform();
    }
  }

  std::optional<Assignment> run() {
    if (!domains_.consistent()) throw Impossible();
    restart();
    std::size_t run_length = first_restart;
    std::size_t next_restart = run_length;
    for (std::size_t step = 0; const std::optional<Variable> v = next_variable(); ++step) {
      if (step % 256 == 0 && deadline_.passed() && dead_ends_ > first_restart) return std::nullopt;
      if (dead_ends_ > options_.max_dead_ends) return std::nullopt;
      branch(*v);
      if (dead_ends_ < next_restart) continue;
      run_length += run_length / 2;
      next_restart = dead_ends_ + run_length;
      restart();
    }
    for (Variable v = 0; v < states_.size(); ++v) states_[v] = state_to_try(v);
    return std::move(states_);
  }

 private:
  struct Decision {
    Variable variable;
    State state;
    std::size_t removals;  // The length of the trail before it.
  };

  [[nodiscard]] double urgency(Variable v) const {
    return blame_[v] / static_cast<double>(domains_.count(v));
  }
  [[nodiscard]] bool is_undecided(Variable v) const {
    return domains_.count(v) > 1 && !domains_.constraints(v).empty();
  }
  void enqueue(Variable v) {
    if (is_undecided(v)) queue_.emplace(urgency(v), v);
  }
  void refill_queue() {
    queue_ = {};
    for (Variable v = 0; v < states_.size(); ++v) enqueue(v);
  }

  // The queue keeps entries that are out of date, and they are dropped here.
  std::optional<Variable> next_variable() {
    if (queue_.size() > 4 * states_.size()) refill_queue();
    for (; !queue_.empty(); queue_.pop()) {
      const auto [queued_urgency, v] = queue_.top();
      if (is_undecided(v) && queued_urgency == urgency(v)) return v;
    }
    return std::nullopt;
  }

  State state_to_try(Variable v) {
    if (domains_.allows(v, states_[v])) return states_[v];
    State state = domains_.first(v);
    for (std::size_t skip = random_.below(domains_.count(v)); skip > 0;) {
      if (domains_.allows(v, ++state)) --skip;
    }
    return state;
  }

  // Assigns the variable. While that leads nowhere, takes back the last decision and rules it out.
  void branch(Variable v) {
    std::size_t unchanged = domains_.trail().size();
    states_[v] = state_to_try(v);
    decisions_.push_back({v, states_[v], unchanged});
    domains_.assign(v, states_[v]);
    while (!domains_.consistent()) {
      if (decisions_.empty()) throw Impossible();
      ++dead_ends_;
      if (const std::optional<std::size_t> factor = domains_.conflict()) {
        for (const Variable u : graph_.factor(*factor).scope) {
          ++blame_[u];
          touched_.push_back(u);
        }
      }
      const Decision last = decisions_.back();
      decisions_.pop_back();
      unchanged = last.removals;
      touch_since(unchanged);
      domains_.undo(unchanged);
      domains_.remove(last.variable, last.state);
    }
    touch_since(unchanged);
    for (const Variable u : touched_) {
      if (domains_.count(u) == 1) states_[u] = domains_.first(u);
      enqueue(u);
    }
    touched_.clear();
  }

  void touch_since(std::size_t removals) {
    for (const auto& removal : domains_.trail().subspan(removals)) {
      touched_.push_back(removal.variable);
    }
  }

  void restart() {
    if (!decisions_.empty()) domains_.undo(decisions_.front().removals);
    decisions_.clear();
    refill_queue();
  }

  const FactorGraph& graph_;
  const AllowedAssignmentOptions& options_;
  Deadline deadline_;
  Random random_;
  Domains domains_;
  Assignment states_;
  std::vector<double> blame_;
  std::priority_queue<std::pair<double, Variable>> queue_;
  std::vector<Decision> decisions_;
  std::vector<Variable> touched_;  // Those whose urgency may have changed.
  std::size_t dead_ends_ = 0;
};

}  // namespace

std::optional<Assignment> find_allowed_assignment(const FactorGraph& graph,
                                                  const AllowedAssignmentOptions& options) {
  if (options.preferred != nullptr && options.preferred->size() != graph.num_variables()) {
    throw Error(
        fmt::format("the preferred assignment has {} states, but the graph has {} variables.",
                    options.preferred->size(), graph.num_variables()));
  }
  throw_if_cancelled(options.budget.stop);
  return Search(graph, options).run();
}

}  // namespace sepset
