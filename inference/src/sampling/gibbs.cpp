#include "sepset/inference/gibbs.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "local/schedules.hpp"
#include "sampling/chains.hpp"
#include "sampling/starts.hpp"

namespace sepset {
namespace {

using namespace sampling;

constexpr std::size_t most_chains = 1'000'000;
constexpr std::size_t most_sweeps = 1'000'000'000'000;

void check(const GibbsOptions& options) {
  local::check_tolerance(options.tolerance);
  check_count("the number of chains", options.chains.value_or(1), most_chains);
  check_count("the number of sweeps", options.sweeps.value_or(1), most_sweeps);
  check_count("the thinning", options.thinning, 1'000'000);
  if (options.starts == nullptr) return;
  const std::size_t starts = options.starts->size();
  check_count("the number of starts", starts, most_chains);
  if (options.chains.value_or(starts) == starts) return;
  throw Error(fmt::format("there are {} starts for {} chains, but each chain needs one.", starts,
                          options.chains.value_or(starts)));
}

class Job {
 public:
  Job(const FactorGraph& graph, const GibbsOptions& options)
      : options_(options),
        deadline_(options.budget),
        open_(graph, options.evidence),
        graph_(open_.graph()),
        pool_(options.budget.threads),
        random_(options.seed),
        has_zeros_(has_zeros(graph_)) {
    if (has_zeros_) try_trees();
    if (!sampler_) {
      sampler_ = make_sampler(graph_, options.scheme, options.budget, pool_, next_seed(random_));
    }
    const auto affordable = std::bit_floor(static_cast<std::size_t>(1e6 / sampler_->cost()));
    num_chains_ = options.starts != nullptr
                      ? options.starts->size()
                      : options.chains.value_or(std::clamp<std::size_t>(affordable, 4, 32));
    check_size();
  }

  GibbsResult run() {
    std::vector<Assignment> starts = options_.starts != nullptr
                                         ? given_starts(open_, *options_.starts)
                                         : dispersed_starts(graph_, num_chains_, random_);
    if (has_zeros_) starts_apart_ = repair_starts(graph_, starts, pool_, deadline_, random_);
    Chains chains(graph_, options_, std::move(starts), random_);
    GibbsResult result = run_rounds(chains);
    result.last_states = std::move(chains.states());
    return to_original(std::move(result));
  }

 private:
  // Goes over to trees if the scheme is ours to choose, and a sweep of them is quick.
  bool try_trees() {
    if (options_.scheme != GibbsScheme::automatic || std::exchange(tried_trees_, true))
      return false;
    if (graph_.num_variables() > 20'000 || (sampler_ && sampler_->cost() > 2e5)) return false;
    auto trees = block_sampler(graph_, GibbsScheme::trees, options_.budget, next_seed(random_));
    if (trees->cost() > 2e6) return false;
    sampler_ = std::move(trees);
    return true;
  }

  void check_size() const {
    if (options_.samples > num_chains_ * options_.sweeps.value_or(most_sweeps)) {
      throw Error(fmt::format("{} samples were asked for, but {} chains of {} sweeps give fewer.",
                              options_.samples, num_chains_,
                              options_.sweeps.value_or(most_sweeps)));
    }
    const auto assignment =
        static_cast<double>(graph_.num_variables() * sizeof(State) + sizeof(Assignment));
    const double bytes = assignment * static_cast<double>(options_.samples) +
                         (assignment + sizeof(Random)) * static_cast<double>(num_chains_);
    if (bytes <= options_.budget.bytes()) return;
    throw OverBudget(fmt::format("the chains and samples would need {} of memory; the limit is {}.",
                                 format_bytes(bytes), format_bytes(options_.budget.bytes())));
  }

  // Of one sweep that counts, of every chain.
  [[nodiscard]] double work() const {
    return sampler_->cost() * static_cast<double>(num_chains_ * options_.thinning);
  }

  GibbsResult run_rounds(Chains& chains) {
    const std::size_t for_samples = (options_.samples + num_chains_ - 1) / num_chains_;
    const std::size_t first = std::max({std::size_t{128}, 1024 / num_chains_, for_samples});
    std::size_t sweeps = options_.sweeps.value_or(first);
    auto crew = std::make_unique<Crew>(*sampler_, pool_, num_chains_);
    chains.burn_in(*crew, options_.burn_in.value_or(sweeps * options_.thinning / 4),
                   Deadline(deadline_.rest(0.25)));
    Rounds rounds(deadline_, 1000 * work());
    std::vector<Assignment> earlier = chains.states();
    while (true) {
      GibbsResult result = run_round(chains, *crew, sweeps);
      // A round that the time limit cut short is made up from the one before, or from the burn-in.
      for (; result.samples.size() < options_.samples && !earlier.empty(); earlier.pop_back()) {
        result.samples.push_back(std::move(earlier.back()));
      }
      const double excess = shortfall(result);
      if (options_.sweeps || (result.converged && excess <= 1)) return result;
      rounds.finished(result.iterations, work());
      const bool mixes_badly = !result.converged && sweeps >= 4096 &&
                               deadline_.seconds_left() > deadline_.seconds_used();
      sweeps = rounds.next(result.converged ? excess : std::max(excess, 4.0));
      if (sweeps < first) return result;
      earlier = std::move(result.samples);
      if (mixes_badly && try_trees()) {
        crew = std::make_unique<Crew>(*sampler_, pool_, num_chains_);
        sweeps = 2 * first;
      }
    }
  }

  GibbsResult run_round(Chains& chains, Crew& crew, std::size_t sweeps) {
    GibbsResult result = chains.run(crew, sweeps, deadline_);
    result.scheme = sampler_->scheme();
    result.has_zeros = has_zeros_;
    result.trapped =
        has_zeros_ && is_trapped(graph_, result.variables, chains.states()[0], deadline_);
    result.converged = result.converged && starts_apart_ && !result.trapped;

    return result;
  }

  // How many times as long a round must be to meet the tolerance.
  [[nodiscard]] double shortfall(const GibbsResult& result) const {
    const double ratio =
        result.standard_error == 0 ? 0 : result.standard_error / options_.tolerance;
    return ratio * ratio;
  }

  GibbsResult to_original(GibbsResult result) const {
    result.guarantee = Guarantee::lower_bound;
    result.log_partition = forbidden;
    for (Assignment& states : result.last_states) {
      result.log_partition = std::max(result.log_partition, graph_.log_score(states));
      states = open_.original_assignment(std::move(states));
    }
    for (Assignment& sample : result.samples) sample = open_.original_assignment(std::move(sample));
    result.variables = open_.original_variable_rows(std::move(result.variables));
    result.standard_errors = open_.original_variable_rows(std::move(result.standard_errors));
    if (options_.factor_marginals) {
      result.factors = open_.original_factor_rows(std::move(result.factors));
    }
    return result;
  }

  const GibbsOptions& options_;
  Deadline deadline_;
  local::OpenGraph open_;
  const FactorGraph& graph_;
  ThreadPool pool_;
  Random random_;
  bool has_zeros_;
  bool tried_trees_ = false;
  bool starts_apart_ = true;
  std::unique_ptr<Sampler> sampler_;
  std::size_t num_chains_ = 0;
};

}  // namespace

std::string_view name_of(GibbsScheme scheme) {
  constexpr std::array names = {"auto", "single-site", "colours", "trees"};
  return names.at(static_cast<std::size_t>(scheme));
}

GibbsResult gibbs(const FactorGraph& graph, const GibbsOptions& options) {
  check(options);
  return Job(graph, options).run();
}

}  // namespace sepset
