#pragma once

#include <cstddef>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

struct TrwsOptions {
  Evidence evidence;
  Budget budget;                      // However short the time, there is one iteration.
  std::size_t max_iterations = 1000;  // Each sweeps the variables up and down. At least 1.
  // Converged when five iterations lower the bound by at most tolerance * (bound - score).
  double tolerance = 1e-4;
  std::size_t max_dead_ends = 100'000;  // For the search that mends a forbidden assignment.
};

// Sequential tree-reweighted message passing (Kolmogorov, 2006), for factors of any arity
// (Kolmogorov, 2015). It gives the best assignment that it met, and an `upper_bound` that holds
// whenever it stops. The guarantee is exact if the two meet, as they do on a forest. The score is
// -inf if no allowed assignment was found within the limits.
[[nodiscard]] MapResult trws(const FactorGraph& graph, const TrwsOptions& options = {});

}  // namespace sepset
