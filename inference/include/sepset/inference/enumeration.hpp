#pragma once

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

// Inference by visiting every assignment. It shares no arithmetic with any other engine, which
// makes it their oracle.
namespace sepset {

struct EnumerationOptions {
  double max_assignments = 1e9;  // A larger graph is refused.
  Budget budget;                 // It has one thread, and throws OutOfTime at the limit.
};

[[nodiscard]] double enumerate_log_partition(const FactorGraph& graph,
                                             const EnumerationOptions& options = {});
[[nodiscard]] MarginalsResult enumerate_marginals(const FactorGraph& graph,
                                                  const EnumerationOptions& options = {});
// Of equally good assignments, the first in lexicographic order.
[[nodiscard]] MapResult enumerate_map(const FactorGraph& graph,
                                      const EnumerationOptions& options = {});

}  // namespace sepset
