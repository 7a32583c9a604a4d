#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "sepset/inference/gibbs.hpp"

namespace sepset {

struct AnnealedImportanceOptions {
  Evidence evidence;
  Budget budget;
  GibbsScheme scheme = GibbsScheme::automatic;  // Which here is colours.
  std::optional<std::size_t> runs;  // By default from 256 on a small graph to 32 on a large one.
  // The sweeps of each run. By default there are rounds with more and more, until the result has
  // converged and meets the tolerance. They also end at the time limit or, without one, after a
  // fixed amount of work.
  std::optional<std::size_t> steps;
  double tolerance = 0.02;  // For the standard error, before 1 / runs is added for rare events.
  std::uint64_t seed = 0;
  std::function<void(std::size_t steps, double standard_error)> progress;  // After each round.
};

struct AnnealedImportanceResult {
  double log_partition = 0;  // Evidence included. Unless converged, it is most likely too low.
  // Exact if Z is proved to be 0, and a lower bound if no run ended in an allowed assignment.
  Guarantee guarantee = Guarantee::estimate;
  bool converged = false;             // At least 16 of the runs, and half of them, are effective.
  double standard_error = unlimited;  // Of log_partition. To be trusted only if converged.
  double effective_runs = 0;          // (Sum w)^2 / Sum w^2, for the runs' weights w.
  std::size_t runs = 0;
  std::size_t steps = 0;
};

// Annealed importance sampling (Neal, 2001). Each run starts from independent variables and brings
// in the factors that join them, zeros included, a little at each Gibbs sweep. Throws OutOfTime if
// not one run of the given steps fits the time limit.
[[nodiscard]] AnnealedImportanceResult annealed_importance(
    const FactorGraph& graph, const AnnealedImportanceOptions& options = {});

}  // namespace sepset
