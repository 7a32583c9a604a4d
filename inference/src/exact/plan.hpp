#pragma once

#include <optional>

#include "exact/schedule.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/inference/exact.hpp"

namespace sepset {

// The tree is contracted once for each joint state of the conditioned variables.
struct Plan {
  ContractionTree tree;  // Laid out, without those variables.
  std::vector<Variable> conditioned;
  Schedule schedule;
  double room = 0;  // The most entries that an arena may have.
  ExactCost cost;
};

struct PlanRequest {
  Pass pass = Pass::distribute;
  std::optional<std::vector<Variable>> query;  // For marginal MAP.
  std::optional<std::vector<Variable>> order;  // Instead of a search.
  double queries = 1;
  double max_forecast = unlimited;
  std::uint64_t seed = 0;
};

// For a reduced graph. Throws TooLarge unless the plan fits the budget.
[[nodiscard]] Plan make_plan(const FactorGraph& graph, const PlanRequest& request,
                             const Deadline& deadline, const ThreadPool& pool);

}  // namespace sepset
