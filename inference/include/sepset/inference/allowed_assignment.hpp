#pragma once

#include <cstdint>
#include <optional>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

struct AllowedAssignmentOptions {
  Evidence evidence;
  Budget budget;  // However short the time, the search goes on for its first few dead ends.
  std::uint64_t seed = 0;
  const Assignment* preferred = nullptr;  // The states to try first. Without it, random ones.
  std::size_t max_dead_ends = 1'000'000;
};

// An assignment that fits the evidence and that no factor forbids. Throws Impossible if the search
// proves that there is none, and gives nothing if it reaches a limit first.
[[nodiscard]] std::optional<Assignment> find_allowed_assignment(
    const FactorGraph& graph, const AllowedAssignmentOptions& options = {});

}  // namespace sepset
