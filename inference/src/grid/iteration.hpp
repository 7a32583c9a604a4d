#pragma once

#include "grid/run.hpp"
#include "local/schedules.hpp"

// What belief propagation and mean field share on a grid.
namespace sepset::local {

// Checks the grid and the options. The engine keeps beliefs, and that many rows for each slot.
[[nodiscard]] GridNeeds needs_of(const Grid& grid, const GridOptions& options,
                                 std::size_t rows_per_slot);

// Calls step(what has happened so far), which gives the residual, after `done` other iterations.
[[nodiscard]] Convergence repeat(const GridOptions& options, const Deadline& deadline,
                                 const std::function<double(const Convergence&)>& step,
                                 std::size_t done = 0);

// Ends a run. The beliefs must be in place once the kernel has given log Z.
template <class T>
[[nodiscard]] GridMarginals report(const Grid& grid, GridRun<T>& run, const GridOptions& options,
                                   const Convergence& convergence, GridKernel<T> log_partition,
                                   const Buffer<T>& beliefs);

}  // namespace sepset::local
