#include "sepset/learning/hmm/baum_welch.hpp"

#include <fmt/core.h>

#include <cmath>
#include <mutex>
#include <numeric>

#include "hmm/hmm_chains.hpp"
#include "hmm/starting_values.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/learning/dirichlet.hpp"

namespace sepset {
namespace {

// Each run of EM, from its starting values to its end.
class Climb {
 public:
  Climb(const HmmObservations& observations, const BaumWelchOptions& options,
        std::span<const double> variance_floors, std::size_t states, std::size_t threads)
      : observations_(observations),
        options_(options),
        estimation_{options.prior, options.frozen, variance_floors},
        set_(observations.starts, states, threads, options.stop),
        parts_(set_.num_parts()) {}

  BaumWelchResult run(HmmParameters start, const std::function<void(std::size_t, double)>& report) {
    BaumWelchResult result{.parameters = std::move(start)};
    for (std::size_t iteration = 0;; ++iteration) {
      const HmmChains chains(result.parameters, observations_, parts_);
      const bool is_last = iteration == options_.max_iterations;
      const ChainSetBeliefs beliefs =
          is_last ? ChainSetBeliefs{set_.log_partitions(chains.scores())} : expect(chains);
      require_possible(observations_, beliefs.log_partitions);
      result.log_likelihood =
          std::reduce(beliefs.log_partitions.begin(), beliefs.log_partitions.end());
      const double objective =
          result.log_likelihood + log_prior(result.parameters, chains.emitter());
      result.converged = iteration > 0 && has_converged(result.objectives.back(), objective);
      result.objectives.push_back(objective);
      report(iteration, objective);
      if (is_last || result.converged) return result;
      maximise(beliefs, chains.emitter(), result.parameters);
    }
  }

 private:
  // Leaves the counts of the emissions in the first part.
  ChainSetBeliefs expect(const HmmChains& chains) {
    for (EmitterPart& part : parts_) part.counts.assign(chains.emitter().num_counts(), 0);
    ChainSetBeliefs beliefs = set_.beliefs(
        chains.scores(), [&](std::size_t part, const Tile& tile, const double* marginals) {
          if (!options_.frozen.emissions) chains.emitter().count(tile, marginals, parts_[part]);
        });
    Buffer<double>& counts = parts_[0].counts;
    for (const EmitterPart& part : std::span(parts_).subspan(1))
      std::ranges::transform(counts, part.counts, counts.begin(), std::plus());
    return beliefs;
  }

  void maximise(const ChainSetBeliefs& beliefs, const Emitter& emitter, HmmParameters& hmm) const {
    const HmmPrior& prior = options_.prior;
    if (!options_.frozen.start)
      estimate_distributions(beliefs.start_counts, hmm.num_states, prior.start, hmm.start);
    if (!options_.frozen.transitions) {
      estimate_distributions(beliefs.transition_counts, hmm.num_states, prior.transitions,
                             hmm.transitions);
    }
    if (!options_.frozen.emissions) hmm.emissions = emitter.estimate(parts_[0].counts, estimation_);
  }

  [[nodiscard]] double log_prior(const HmmParameters& hmm, const Emitter& emitter) const {
    const HmmPrior& prior = options_.prior;
    return log_dirichlet_prior(hmm.start, prior.start) +
           log_dirichlet_prior(hmm.transitions, prior.transitions) + emitter.log_prior(prior);
  }

  // Beyond rounding, the objective can fall only from starting values that break a constraint.
  [[nodiscard]] bool has_converged(double before, double after) const {
    const auto positions = static_cast<double>(observations_.size());
    const double rounding = 1e-12 * (std::abs(after) + positions);
    return after - before >= -rounding &&
           std::max(after - before, 0.0) < options_.tolerance * positions;
  }

  const HmmObservations& observations_;
  const BaumWelchOptions& options_;
  Estimation estimation_;
  ChainSet set_;
  std::vector<EmitterPart> parts_;
};

// Freezing what was drawn at random would give a model that means nothing.
void require_frozen_values(const HmmParameters& given, const Frozen& frozen) {
  const auto require = [](bool is_frozen, const std::vector<double>& values,
                          std::string_view name) {
    if (is_frozen && values.empty())
      throw Error(fmt::format("the {} are frozen, so they need starting values.", name));
  };
  require(frozen.transitions, given.transitions, "transitions");
  if (const auto* categorical = std::get_if<CategoricalEmissions>(&given.emissions))
    require(frozen.emissions, categorical->probabilities, "emissions");
  if (const auto* poisson = std::get_if<PoissonEmissions>(&given.emissions))
    require(frozen.emissions || frozen.means, poisson->rates, "rates");
  if (const auto* gaussian = std::get_if<GaussianEmissions>(&given.emissions)) {
    require(frozen.emissions || frozen.means, gaussian->means, "means");
    require(frozen.emissions || frozen.covariances, gaussian->covariances, "covariances");
  }
}

std::vector<double> variance_floors(const Emissions& emissions, const DataSpread& spread,
                                    double share) {
  std::vector<double> floors = spread.variances;
  const auto* gaussian = std::get_if<GaussianEmissions>(&emissions);
  if (gaussian != nullptr && gaussian->covariance == Covariance::spherical)
    std::ranges::fill(floors, std::ranges::min(spread.variances));
  for (double& floor : floors) floor *= share;
  return floors;
}

}  // namespace

void BaumWelchOptions::check() const {
  const auto require = [](std::string_view name, double value, double lowest, double highest) {
    if (value >= lowest && value <= highest) return;
    throw Error(fmt::format("{} must be from {} to {}, not {}.", name, lowest, highest, value));
  };
  constexpr double huge = HmmObservations::max_value;
  require("the tolerance", tolerance, 0, huge);
  require("the restarts", static_cast<double>(restarts), 1, 1e6);
  require("the variance floor", variance_floor, 1e-12, 1);
  require("the prior mean", prior.mean, -huge, huge);
  for (const double weight : {prior.start, prior.transitions, prior.emissions, prior.mean_weight,
                              prior.scatter, prior.scatter_weight}) {
    require("a prior's pseudo-count, scatter or weight", weight, 0, huge);
  }
}

BaumWelchResult baum_welch(const HmmParameters& given, const HmmObservations& observations,
                           const BaumWelchOptions& options) {
  options.check();
  given.check_given();
  given.check_fits(observations);
  require_frozen_values(given, options.frozen);
  if (std::holds_alternative<PoissonEmissions>(given.emissions) && options.prior.mean < 0)
    throw Error(fmt::format("the prior mean of a rate is 0 or more, not {}.", options.prior.mean));
  const std::size_t observed = observations.num_observed();
  if (observed == 0) throw Error("there are no observations to fit.");

  const DataSpread spread = spread_of(observations);
  const std::vector<double> floors =
      variance_floors(given.emissions, spread, options.variance_floor);
  const std::size_t restarts = leaves_a_choice(given) ? options.restarts : 1;
  const ThreadPool pool(options.threads);
  std::vector<double> ends(restarts);
  BaumWelchResult best;
  std::size_t best_restart = restarts;
  std::mutex mutex;
  pool.for_each(restarts, [&](std::size_t restart) {
    Random random(options.seed * 0x9E3779B97F4A7C15 + restart);
    Climb climb(observations, options, floors, given.num_states,
                std::max<std::size_t>(pool.size() / restarts, 1));
    BaumWelchResult result = climb.run(draw_starting_values(given, observations, spread, random),
                                       [&](std::size_t iteration, double objective) {
                                         const std::scoped_lock lock(mutex);
                                         if (options.on_progress)
                                           options.on_progress({restart, iteration, objective});
                                       });
    const std::scoped_lock lock(mutex);
    ends[restart] = result.objectives.back();
    // Ties go to the first restart, whichever of them finishes first.
    if (best_restart == restarts ||
        std::pair(ends[restart], best_restart) > std::pair(ends[best_restart], restart)) {
      best = std::move(result);
      best_restart = restart;
    }
  });
  best.restart_objectives = std::move(ends);
  best.free_parameters = num_free_parameters(given, options.frozen);
  const auto free = static_cast<double>(best.free_parameters);
  best.aic = 2 * free - 2 * best.log_likelihood;
  best.bic = std::log(observed) * free - 2 * best.log_likelihood;
  return best;
}

}  // namespace sepset
