#pragma once

#include <cstdint>
#include <functional>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

struct MapSearchOptions {
  Evidence evidence;
  // The search uses all of a time limit. Without one it stops once it has long found nothing
  // better, and the result depends only on the seed and the number of threads.
  Budget budget;
  std::uint64_t seed = 0;
  // Called on the caller's thread, at the start and after each round that raises the score.
  std::function<void(double log_score, double upper_bound)> progress;
};

// A likely assignment of a graph of any width: TRW-S, then annealing, exact optimisation of narrow
// subgraphs, and recombination. It stops early, as exact and converged, if the score meets
// `upper_bound`; otherwise the score is a lower bound. `iterations` counts rounds of search.
//
// The assignment is never forbidden. If no allowed one is found, it throws Impossible given a proof
// that there is none, and otherwise OutOfTime.
[[nodiscard]] MapResult search_map(const FactorGraph& graph, const MapSearchOptions& options = {});

}  // namespace sepset
