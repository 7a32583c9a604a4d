// Gibbs chains that go on from call to call, as the potentials change (Tieleman, 2008).

#include <fmt/core.h>

#include "reusable/compiled.hpp"
#include "reusable/general.hpp"
#include "sampling/sampler.hpp"
#include "sepset/inference/allowed_assignment.hpp"

namespace sepset::reusable {
namespace {

// Zeros may have come in since the chain last moved.
void repair(const FactorGraph& graph, const Budget& budget, Random& random,
            Assignment& assignment) {
  if (graph.log_score(assignment) > forbidden) return;
  std::optional<Assignment> allowed = find_allowed_assignment(
      graph, {.budget = budget, .seed = sampling::next_seed(random), .preferred = &assignment});
  if (!allowed) {
    throw Error(
        "Gibbs sampling needs an assignment that no factor forbids, and the search for one "
        "reached its limit. Start the chains from one.");
  }
  assignment = std::move(*allowed);
}

std::vector<State> random_states(const Compiled& compiled, std::size_t chains, Random& random) {
  const std::size_t size = compiled.num_states.size();
  require_memory(sizeof(State) * static_cast<double>(chains * size), "the chains");
  std::vector<State> states(chains * size);
  for (std::size_t k = 0; k < states.size(); ++k) {
    states[k] = static_cast<State>(random.below(compiled.num_states[k % size]));
  }
  return states;
}

void count_entries(const Compiled& compiled, const Assignment& assignment,
                   std::span<std::uint64_t> counts) {
  const std::size_t stride = compiled.stride;
  for (Variable v = 0; v < assignment.size(); ++v) ++counts[v * stride + assignment[v]];
  const std::size_t num_factors = compiled.num_factors();
  for (std::size_t f = 0; f < num_factors; ++f) ++counts[compiled.entry(f, assignment)];
}

void check_states(const Compiled& compiled, std::span<const State> states, std::size_t chains) {
  const std::size_t size = compiled.num_states.size();
  if (states.size() != chains * size) {
    throw Error(fmt::format("the warm start has {} states, but {} chains of {} variables need {}.",
                            states.size(), chains, size, chains * size));
  }
  for (std::size_t first = 0; first < states.size(); first += size) {
    if (std::ranges::equal(states.subspan(first, size), compiled.num_states, std::less())) continue;
    throw Error(fmt::format("chain {} of the warm start has a state that its variable lacks.",
                            first / size));
  }
}

}  // namespace

template <class T>
GraphSolution sample(const Job<T>& job) {
  const GraphSolverOptions& options = job.options;
  constexpr std::size_t most = 1'000'000'000;
  sampling::check_count("the number of chains", options.chains, most);
  sampling::check_count("the number of sweeps", options.sweeps, most);
  const Compiled& compiled = job.structure.compiled();
  const std::size_t size = compiled.num_states.size();
  const FactorGraph graph = job.structure.to_factor_graph(job.potentials);

  WarmStart passing;
  WarmStart& warm = job.warm != nullptr ? *job.warm : passing;
  Random random(options.seed + 0x9E3779B97F4A7C15 * warm.calls);
  const bool is_new = warm.states.empty();
  if (is_new) warm.states = random_states(compiled, options.chains, random);
  check_states(compiled, warm.states, options.chains);

  const Budget budget = budget_of(options);
  const ThreadPool pool(1);
  const bool has_zeros = sampling::has_zeros(graph);
  const auto sampler = sampling::make_sampler(graph, GibbsScheme::colours, budget, pool,
                                              options.seed, &compiled.arrangements);
  const auto walker = sampler->walker(nullptr);
  const std::size_t burn_in = is_new ? options.burn_in : 0;
  Assignment assignment(size);
  std::vector<std::uint64_t> counts(compiled.num_potentials);
  for (std::size_t c = 0; c < options.chains; ++c) {
    const auto kept = std::span(warm.states).subspan(c * size, size);
    std::ranges::copy(kept, assignment.begin());
    if (has_zeros) repair(graph, budget, random, assignment);
    walker->set(assignment);
    for (std::size_t sweep = 0; sweep < burn_in + options.sweeps; ++sweep) {
      throw_if_cancelled(options.stop);
      walker->sweep(random, {}, false);
      if (sweep < burn_in) continue;
      walker->get(assignment);
      count_entries(compiled, assignment, counts);
    }
    std::ranges::copy(assignment, kept.begin());
  }

  GraphSolution solution{.guarantee = Guarantee::lower_bound, .iterations = options.sweeps};
  const double share = 1 / static_cast<double>(options.chains * options.sweeps);
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (counts[k] == 0) continue;
    const double frequency = share * static_cast<double>(counts[k]);
    solution.log_partition += frequency * job.potentials[k];
    if (!job.out.empty()) job.out[k] = static_cast<T>(frequency);
  }
  return solution;
}

template GraphSolution sample(const Job<float>&);
template GraphSolution sample(const Job<double>&);

}  // namespace sepset::reusable
