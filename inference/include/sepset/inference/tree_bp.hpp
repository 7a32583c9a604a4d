#pragma once

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

// Exact inference on a forest, in two passes and linear time. A graph is refused if its factors
// still form a cycle once the observed variables are taken out.
namespace sepset {

struct TreeBpOptions {
  Evidence evidence;
  Budget budget;  // The time limit does not apply.
  bool factor_marginals = false;
};

[[nodiscard]] MarginalsResult tree_bp(const FactorGraph& graph, const TreeBpOptions& options = {});
[[nodiscard]] MapResult tree_map(const FactorGraph& graph, const TreeBpOptions& options = {});

}  // namespace sepset
