#pragma once

#include <cstddef>

#include "sepset/inference/minimum_cut.hpp"

// Descent by large moves, each of them a minimum cut (Boykov, Veksler and Zabih, 2001), for any
// number of labels and factors over at most two variables. Where a move is not submodular, the cut
// minimises an upper bound that is tight at the present labels, so the energy never rises.
namespace sepset {

struct MoveOptions {
  Evidence evidence;                  // Not for a grid, whose pixels are pinned instead.
  Budget budget;                      // When the time is up, the labels so far are returned.
  std::size_t max_iterations = 100;   // Each tries every move. Converged when none helps.
  const Assignment* start = nullptr;  // By default the cheapest labels, or for swaps the lowest.
};

// A move lets any variables take one label. It is exact if the pair costs are a metric.
[[nodiscard]] GridLabelling expansion_moves(const Grid& grid, const MoveOptions& options = {});
[[nodiscard]] MapResult expansion_moves(const FactorGraph& graph, const MoveOptions& options = {});

// A move redivides the variables that have either of two labels. It is exact if, for all labels,
// cost(a, a) + cost(b, b) <= cost(a, b) + cost(b, a).
[[nodiscard]] GridLabelling swap_moves(const Grid& grid, const MoveOptions& options = {});
[[nodiscard]] MapResult swap_moves(const FactorGraph& graph, const MoveOptions& options = {});

}  // namespace sepset
