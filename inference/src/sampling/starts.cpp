#include "sampling/starts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/incidence.hpp"
#include "sepset/inference/allowed_assignment.hpp"

namespace sepset::sampling {
namespace {

bool is_proved_impossible(const FactorGraph& graph, Variable v, State state,
                          const Assignment& nearby, const Deadline& deadline) {
  try {
    std::ignore = find_allowed_assignment(graph, {.evidence = {.observations = {{v, state}}},
                                                  .budget = deadline.rest(),
                                                  .preferred = &nearby,
                                                  .max_dead_ends = 1000});
    return false;
  } catch (const Impossible&) {
    return true;
  }
}

}  // namespace

std::vector<Assignment> dispersed_starts(const FactorGraph& graph, std::size_t count,
                                         Random& random) {
  std::size_t most_states = 1;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    most_states = std::max(most_states, graph.num_states(v));
  }
  const std::size_t uniform = std::min(most_states, std::max<std::size_t>(count / 2, 2));
  std::vector<Assignment> starts(count, Assignment(graph.num_variables()));
  for (std::size_t c = 0; c < count; ++c) {
    for (Variable v = 0; v < graph.num_variables(); ++v) {
      const std::size_t states = graph.num_states(v);
      std::size_t state = c * most_states / uniform;
      if (c >= uniform)
        state = (c - uniform) % 2 == 0 ? random.below(states) : starts[c - 1][v] + 1;
      starts[c][v] = static_cast<State>(state % states);
    }
  }
  return starts;
}

std::vector<Assignment> given_starts(const local::OpenGraph& open,
                                     const std::vector<Assignment>& starts) {
  const FactorGraph& original = open.original();
  std::vector<Assignment> translated = starts;
  for (Assignment& start : translated) {
    if (start.size() != original.num_variables()) {
      throw Error(fmt::format("a start has {} states, but the graph has {} variables.",
                              start.size(), original.num_variables()));
    }
    for (Variable v = 0; v < start.size(); ++v) {
      if (start[v] >= original.num_states(v)) {
        throw Error(fmt::format("a start gives variable {} state {}, but it has only {} states.", v,
                                start[v], original.num_states(v)));
      }
      auto state = static_cast<State>(open.graph().num_states(v) - 1);
      while (state > 0 && open.original_state(v, state) > start[v]) --state;
      start[v] = state;
    }
  }
  return translated;
}

bool repair_starts(const FactorGraph& graph, std::vector<Assignment>& starts,
                   const ThreadPool& pool, const Deadline& deadline, Random& random) {
  const std::uint64_t seed = next_seed(random);
  std::vector<std::uint8_t> allowed(starts.size(), 1);
  const auto repair = [&](std::size_t c, const Budget& budget, std::size_t max_dead_ends) {
    if (graph.log_score(starts[c]) > forbidden) return;
    std::optional<Assignment> found =
        find_allowed_assignment(graph, {.budget = budget,
                                        .seed = seed + c,
                                        .preferred = &starts[c],
                                        .max_dead_ends = max_dead_ends});
    allowed[c] = found ? 1 : 0;
    if (found) starts[c] = std::move(*found);
  };
  const std::size_t max_dead_ends = AllowedAssignmentOptions().max_dead_ends;
  repair(0, deadline.rest(), max_dead_ends);
  if (allowed[0] == 0) {
    if (deadline.passed()) throw OutOfTime();
    throw Error(
        "Gibbs sampling needs an assignment that no factor forbids, and the search for one "
        "reached its limit. Try another seed, or give a start.");
  }
  const Deadline share(deadline.rest(0.25));
  pool.for_each(starts.size() - 1, [&](std::size_t k) {
    if (share.passed())
      allowed[k + 1] = graph.log_score(starts[k + 1]) > forbidden ? 1 : 0;
    else
      repair(k + 1, share.rest(), max_dead_ends / starts.size());
  });
  for (std::size_t c = 1; c < starts.size(); ++c) {
    if (allowed[c] == 0) starts[c] = starts[0];
  }
  return std::ranges::min(allowed) == 1;
}

bool is_trapped(const FactorGraph& graph, const Marginals& estimates, Assignment current,
                const Deadline& deadline) {
  if (std::ranges::find(estimates.values(), 0.0) == estimates.values().end()) return false;
  const Ragged<std::uint32_t> factors_of = factors_of_variables(graph);
  const auto forbids = [&](std::uint32_t f) {
    return graph.factor(f).log_potentials[graph.entry(f, current)] == forbidden;
  };
  std::size_t searches_left = 1 + 1'000'000 / (graph.num_factors() + 1000);
  for (Variable v = 0; v < estimates.size(); ++v) {
    for (State state = 0; state < estimates[v].size(); ++state) {
      if (estimates[v][state] > 0) continue;
      const State own = std::exchange(current[v], state);
      const bool blocked = std::ranges::any_of(factors_of[v], forbids);  // Or else it underflowed.
      current[v] = own;
      if (!blocked) continue;
      if (searches_left == 0 || !is_proved_impossible(graph, v, state, current, deadline)) {
        return true;
      }
      --searches_left;
    }
  }
  return false;
}

}  // namespace sepset::sampling
