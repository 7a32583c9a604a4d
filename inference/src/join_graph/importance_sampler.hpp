#pragma once

#include "join_graph/cluster_messages.hpp"
#include "sepset/inference/join_graph.hpp"

namespace sepset {

// Draws the variables in the reverse of their order, each from the product of its bucket's tables,
// and replaces the estimates in `result`, which are of the reduced graph.
void sample_importance(const FactorGraph& graph, const MiniBuckets& buckets,
                       ClusterMessages& messages, const ImportanceOptions& options,
                       const Deadline& deadline, const ThreadPool& pool, ImportanceResult& result);

}  // namespace sepset
