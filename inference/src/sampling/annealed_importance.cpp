#include "sepset/inference/annealed_importance.hpp"

#include <bit>
#include <cmath>

#include "local/open_graph.hpp"
#include "local/schedules.hpp"
#include "sampling/annealing_path.hpp"
#include "sampling/crew.hpp"
#include "sepset/inference/allowed_assignment.hpp"

namespace sepset {
namespace {

using namespace sampling;

constexpr double least_effective_runs = 16;

// Of the log of the mean weight, as the spread of the weights shows it.
double variance(const AnnealedImportanceResult& result) {
  const auto runs = static_cast<double>(result.runs);
  return std::max(0.0, runs / result.effective_runs - 1) / (runs - 1);
}

AnnealedImportanceResult summarise(std::span<const double> log_weights, std::size_t steps) {
  AnnealedImportanceResult result{.runs = log_weights.size(), .steps = steps};
  const double peak = result.log_partition = std::ranges::max(log_weights);
  if (peak == forbidden) return result;
  double sum = 0;
  double squares = 0;
  for (const double log_weight : log_weights) {
    sum += std::exp(log_weight - peak);
    squares += std::exp(2 * (log_weight - peak));
  }
  const auto runs = static_cast<double>(result.runs);
  result.log_partition += std::log(sum / runs);
  result.effective_runs = sum * sum / squares;
  // What happens less than once in all the runs may have been missed.
  if (runs > 1) result.standard_error = std::sqrt(variance(result) + 1 / (runs * runs));
  result.converged = result.effective_runs >= std::max(least_effective_runs, runs / 2);
  return result;
}

class Annealer {
 public:
  Annealer(const FactorGraph& graph, const AnnealedImportanceOptions& options,
           const Deadline& deadline)
      : options_(options),
        deadline_(deadline),
        pool_(options.budget.threads),
        random_(options.seed),
        path_(graph),
        sampler_(make_sampler(graph, options.scheme, options.budget, pool_, next_seed(random_))),
        runs_(options.runs.value_or(std::clamp<std::size_t>(
            std::bit_floor(static_cast<std::size_t>(1e6 / sampler_->cost())), 32, 256))),
        crew_(*sampler_, pool_, runs_) {}

  AnnealedImportanceResult run() {
    const double work = 1.6 * sampler_->cost() * static_cast<double>(runs_);
    Rounds rounds(deadline_, 100 * work);
    std::optional<AnnealedImportanceResult> best;
    for (std::size_t steps = options_.steps.value_or(16); steps > 0;) {
      const std::vector<double> log_weights = run_round(steps, !best && !options_.steps);
      if (log_weights.empty() || (best && 2 * log_weights.size() < runs_)) break;
      best = summarise(log_weights, steps);
      best->log_partition += path_.first_log_partition();
      if (options_.progress) options_.progress(steps, best->standard_error);

      const double allowed = options_.tolerance * options_.tolerance;
      if (options_.steps || (best->converged && variance(*best) <= allowed)) break;
      if (4 * static_cast<std::size_t>(std::ranges::count(log_weights, forbidden)) > runs_) {
        path_.deepen();
      }
      rounds.finished(steps, work);
      steps = rounds.next(best->converged ? variance(*best) / allowed : 8);
    }
    if (!best) throw OutOfTime();
    return *best;
  }

 private:
  // The log weights of the runs that end in time. With `insist`, the first does.
  std::vector<double> run_round(std::size_t steps, bool insist) {
    const std::uint64_t seed = next_seed(random_);
    const Deadline endless({.stop = options_.budget.stop});
    std::vector<std::optional<double>> ends(runs_);
    crew_.work([&](std::size_t, Walker& walker, std::size_t begin, std::size_t end) {
      for (std::size_t k = begin; k < end; ++k) {
        ends[k] = anneal(walker, steps, Random(seed + k), insist && k == 0 ? endless : deadline_);
      }
    });
    std::vector<double> log_weights;
    for (const std::optional<double>& log_weight : ends) {
      if (log_weight) log_weights.push_back(*log_weight);
    }
    return log_weights;
  }

  // log w = Sum_k [log f_k+1(x_k) - log f_k(x_k)], where a sweep under f_k gives x_k. The first
  // sweep is an exact draw, wherever the walker was.
  std::optional<double> anneal(Walker& walker, std::size_t steps, Random random,
                               const Deadline& deadline) const {
    double log_weight = 0;
    Softening now = path_.at(0);
    for (std::size_t k = 0; k < steps; ++k) {
      if (crew_.must_stop(deadline, k)) return std::nullopt;
      const Softening next = k + 1 < steps
                                 ? path_.at(static_cast<double>(k + 1) / static_cast<double>(steps))
                                 : Softening();
      walker.sweep(random, now, false);
      log_weight += walker.log_ratio(now, next);
      now = next;
    }
    return log_weight;
  }

  const AnnealedImportanceOptions& options_;
  const Deadline& deadline_;
  ThreadPool pool_;
  Random random_;
  AnnealingPath path_;
  std::unique_ptr<Sampler> sampler_;
  std::size_t runs_;
  Crew crew_;
};

}  // namespace

AnnealedImportanceResult annealed_importance(const FactorGraph& graph,
                                             const AnnealedImportanceOptions& options) {
  local::check_tolerance(options.tolerance);
  check_count("the number of runs", options.runs.value_or(1), 10'000'000);
  check_count("the number of steps", options.steps.value_or(1), 1'000'000'000'000);
  const Deadline deadline(options.budget);
  try {
    const local::OpenGraph open(graph, options.evidence);
    double allowed_score = forbidden;
    if (has_zeros(open.graph())) {
      const std::optional<Assignment> allowed = find_allowed_assignment(
          open.graph(), {.budget = deadline.rest(0.1), .max_dead_ends = 20'000});
      if (allowed) allowed_score = open.graph().log_score(*allowed);
    }
    AnnealedImportanceResult result = Annealer(open.graph(), options, deadline).run();
    if (result.log_partition == forbidden) {
      result.log_partition = allowed_score;
      result.guarantee = Guarantee::lower_bound;
    }
    return result;
  } catch (const Impossible&) {
    return {.log_partition = forbidden,
            .guarantee = Guarantee::exact,
            .converged = true,
            .standard_error = 0};
  }
}

}  // namespace sepset
