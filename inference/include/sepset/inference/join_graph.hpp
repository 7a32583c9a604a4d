#pragma once

#include <cstdint>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

// Variable elimination in which a clique that is too large is split into mini-buckets. They become
// the clusters of a join graph, and messages bring them to agree on the variable that they share.
// Larger tables give better answers. If nothing has to be split, the answer is exact.
namespace sepset {

struct JoinGraphOptions {
  Evidence evidence;
  Budget budget;  // Its memory is 256 MB here unless stated.
  // The most entries of a cluster. 0: as many as the memory takes and the time limit lets converge.
  std::size_t max_table = 0;
  std::size_t max_iterations = 100;
  double tolerance = 1e-6;  // Converged when an iteration moves no marginal by more.
  bool factor_marginals = false;
  std::uint64_t seed = 0;
};

struct JoinGraphResult : MarginalsResult {
  std::size_t largest_table = 0;
};

// Sum-product on the join graph (Dechter, Kask and Mateescu, 2002). It has the better marginals.
[[nodiscard]] JoinGraphResult join_graph_propagation(const FactorGraph& graph,
                                                     const JoinGraphOptions& options = {});

// An upper bound on log Z by Hölder's inequality (Liu and Ihler, 2011), which holds after any
// number of iterations.
[[nodiscard]] JoinGraphResult weighted_mini_buckets(const FactorGraph& graph,
                                                    const JoinGraphOptions& options = {});

}  // namespace sepset
