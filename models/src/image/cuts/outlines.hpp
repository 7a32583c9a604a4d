#pragma once

#include "sepset/graph/grid.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset::interactive {

// The exact cut for two labels, and otherwise expansions from `start`, which may be null.
[[nodiscard]] Assignment cut_once(const Grid& grid, const Assignment* start, const Budget& budget);

// Lets only the pixels near a change of label move. It cuts the tiles that hold such pixels, each
// on its own, so that no graph of the whole grid is built. The grid must have no pins.
[[nodiscard]] Assignment move_outlines(const Grid& grid, const Assignment& labels, Budget budget,
                                       const ThreadPool& pool);

}  // namespace sepset::interactive
