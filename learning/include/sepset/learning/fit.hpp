#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>

#include "sepset/graph/support/memory.hpp"
#include "sepset/learning/objective.hpp"

namespace sepset {

enum class Algorithm {
  automatic,  // Dual ascent where it suits and fits, finished by L-BFGS or OWL-QN where needed.
  dual,       // Accelerated stochastic dual coordinate ascent.
  lbfgs,      // With an l1 penalty, the same as owlqn.
  owlqn,
  bfgs,
  newton,
  gd,   // Gradient descent.
  gis,  // Generalised iterative scaling.
  iis,  // Improved iterative scaling.
  sgd,
  adagrad,
  perceptron,  // Averaged, like the next two.
  pa,          // Passive-aggressive.
  arow,
};

// The last three do not. They learn from mistakes, have no penalty, and report as their objective
// how many examples they got wrong in the last pass.
[[nodiscard]] inline bool maximises_likelihood(Algorithm algorithm) {
  return algorithm < Algorithm::perceptron;
}

enum class StopReason {
  converged,
  iteration_limit,
  no_progress,    // The line search failed, or dual ascent stalled.
  stopped_early,  // FitOptions::stop_early said so.
};

struct FitProgress {
  Algorithm algorithm;
  std::size_t iteration;
  double objective;  // For methods that step after each example, summed while the weights moved.
  double distance;   // The estimate that is compared with the tolerance; infinite at first.
  std::function<Buffer<double>()> weights;
};

struct FitOptions {
  Algorithm algorithm = Algorithm::automatic;
  double l1 = 0;
  double l2 = 0.1;
  double tolerance = 1e-5;  // Converged when objective - optimum <= tolerance * objective.
  std::optional<std::size_t> max_iterations;  // See iteration_limit().
  std::size_t threads = 0;                    // 0: one per core.
  std::uint64_t seed = 0;
  std::optional<double> learning_rate;  // Of sgd and adagrad; by default tried out on a sample.
  double aggressiveness = 0.01;         // C of pa, and 1 / r of arow.
  std::stop_token stop;
  std::function<void(const FitProgress&)> on_progress;
  // Asked after each iteration. On true, fit() returns the weights that it has.
  std::function<bool(const FitProgress&)> stop_early;

  [[nodiscard]] Penalty penalty() const { return {l1, l2}; }
  // max_iterations, or by default 10 for the methods that learn from mistakes, 150 for sgd and
  // adagrad, and 10,000 for the rest.
  [[nodiscard]] std::size_t iteration_limit() const;
  // Throws if a setting is out of range.
  void check() const;
};

struct FitSummary {
  Algorithm algorithm = Algorithm::automatic;  // The one that ran last.
  StopReason stop_reason = StopReason::converged;
  std::size_t iterations = 0;  // Passes over the examples, or steps of a batch method.
  double objective = 0;
  std::optional<double> gap;  // Proved: objective - optimum <= gap. There is none if l2 is 0.

  [[nodiscard]] bool converged() const { return stop_reason == StopReason::converged; }
};

struct FitResult : FitSummary {
  Buffer<double> weights;
};

// Minimises the problem's loss + l1 Sum |w| + l2 Sum w^2, from the weights `start`, or from 0.
// Throws at once, naming another, if the algorithm does not suit the problem.
[[nodiscard]] FitResult fit(const Problem& problem, const FitOptions& options = {},
                            std::span<const double> start = {});

[[nodiscard]] std::string_view name_of(Algorithm algorithm);
[[nodiscard]] std::string_view name_of(StopReason reason);

}  // namespace sepset
