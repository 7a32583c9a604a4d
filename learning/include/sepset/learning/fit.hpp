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
};

enum class StopReason {
  converged,
  iteration_limit,
  no_progress,    // The line search failed, or dual ascent stalled.
  stopped_early,  // FitOptions::stop_early said so.
};

struct FitProgress {
  Algorithm algorithm;
  std::size_t iteration;
  double objective;  // For dual ascent, summed while the weights moved.
  double distance;   // The estimate that is compared with the tolerance; infinite at first.
  std::function<Buffer<double>()> weights;
};

struct FitOptions {
  Algorithm algorithm = Algorithm::automatic;
  double l1 = 0;
  double l2 = 0.1;
  double tolerance = 1e-5;  // Converged when objective - optimum <= tolerance * objective.
  std::size_t max_iterations = 10000;
  std::size_t threads = 0;  // 0: one per core.
  std::uint64_t seed = 0;
  std::stop_token stop;
  std::function<void(const FitProgress&)> on_progress;
  // Asked after each iteration. On true, fit() returns the weights that it has.
  std::function<bool(const FitProgress&)> stop_early;

  [[nodiscard]] Penalty penalty() const { return {l1, l2}; }
  // Throws if a setting is out of range.
  void check() const;
};

struct FitSummary {
  Algorithm algorithm = Algorithm::automatic;  // The one that ran last.
  StopReason stop_reason = StopReason::converged;
  std::size_t iterations = 0;  // A pass of dual ascent, or a step of L-BFGS.
  double objective = 0;
  std::optional<double> gap;  // Proved: objective - optimum <= gap. There is none if l2 is 0.

  [[nodiscard]] bool converged() const { return stop_reason == StopReason::converged; }
};

struct FitResult : FitSummary {
  Buffer<double> weights;
};

// Minimises the problem's loss + l1 Sum |w| + l2 Sum w^2, from the weights `start`, or from 0.
[[nodiscard]] FitResult fit(const Problem& problem, const FitOptions& options = {},
                            std::span<const double> start = {});

[[nodiscard]] std::string_view name_of(Algorithm algorithm);
[[nodiscard]] std::string_view name_of(StopReason reason);

}  // namespace sepset
