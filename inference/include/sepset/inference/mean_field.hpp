#pragma once

#include <cstdint>
#include <functional>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

struct MeanFieldOptions {
  Evidence evidence;
  Budget budget;
  std::size_t max_iterations = 1000;  // Sweeps, after those that choose the start.
  double tolerance = 1e-8;            // Converged when no probability changes by more.
  std::uint64_t seed = 0;             // Of the noise that breaks symmetries at the start.
  // Marginals to start from. They are passed over if they give weight to a forbidden assignment.
  const Marginals* warm_start = nullptr;
  bool factor_marginals = false;
  std::function<void(std::size_t iterations, double residual)> progress;  // After each iteration.
};

struct MeanFieldResult : MarginalsResult {
  double residual = 0;  // The largest change of a probability in the last iteration.
};

// Variational Bayes with independent variables, by coordinate ascent (Jordan et al., 1999). log Z
// is a lower bound after any number of iterations. On a graph with zeros the ascent starts from an
// allowed assignment: it throws Impossible if there is none, and Error if the search gives up.
[[nodiscard]] MeanFieldResult mean_field(const FactorGraph& graph,
                                         const MeanFieldOptions& options = {});

}  // namespace sepset
