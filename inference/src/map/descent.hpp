#pragma once

#include <functional>

#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

namespace sepset::map {

// The steps of TRW-S on some kind of graph.
struct DualSteps {
  std::function<double()> iterate;           // Sweeps up and down, and gives an upper bound.
  std::function<void(MapResult&)> decode;    // Replaces the assignment, if it has one as good.
  std::function<bool(MapResult&)> is_close;  // Whether the score is near enough to the bound.
};

// Lowers the bound until it stalls, comes close to the score, or a limit is reached.
[[nodiscard]] MapResult descend(const DualSteps& steps, std::size_t max_iterations,
                                double tolerance, const Deadline& deadline);

}  // namespace sepset::map
