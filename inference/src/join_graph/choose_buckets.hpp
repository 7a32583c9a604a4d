#pragma once

#include "join_graph/mini_buckets.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/inference/join_graph.hpp"

namespace sepset {

// Mini-buckets for a reduced graph, with the largest tables that the budget allows. Throws
// OverBudget if it does not allow the smallest.
[[nodiscard]] MiniBuckets choose_buckets(const FactorGraph& graph, const JoinGraphOptions& options,
                                         const Deadline& deadline, const ThreadPool& pool);

}  // namespace sepset
