#pragma once

#include <cstdint>
#include <optional>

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

struct ImportanceOptions {
  Evidence evidence;
  Budget budget;  // As for a join graph.
  std::size_t max_table = 0;
  // By default it samples until the tolerance is met or the time is up; without a time limit, for
  // a fixed amount of work at most.
  std::optional<std::size_t> samples;
  double tolerance = 3e-4;  // For the largest standard error of a marginal.
  std::uint64_t seed = 0;
};

// It has converged if at least 400 samples are effective, and the bound is at most ten times the
// samples' total weight. Only then can the errors be trusted.
struct ImportanceResult : JoinGraphResult {
  Marginals standard_errors;  // Laid out like `variables`.
  double log_partition_error = 0;
  double effective_samples = 0;  // (Sum w)^2 / Sum w^2, for the samples' weights w.
  double upper_bound = 0;        // On log Z.
};

// Importance sampling from the weighted mini-buckets (Liu, Fisher and Ihler, 2015). Unlike Gibbs
// sampling it is not trapped by zeros or deep modes, but its weights degenerate if the bound is
// loose. `iterations` counts the samples. Throws OutOfTime if not one of them is allowed.
[[nodiscard]] ImportanceResult importance_sampling(const FactorGraph& graph,
                                                   const ImportanceOptions& options = {});

}  // namespace sepset
