#include "grid/iteration.hpp"

#include <algorithm>

namespace sepset::local {
namespace {

template <class T>
Buffer<float> unload_edges(const Grid& grid, const GridRun<T>& run, const Buffer<T>& values) {
  const std::vector<Direction> directions = grid.directions();
  const GridShape& shape = grid.shape();
  const GridLayout& layout = run.layout;
  Buffer<float> result(directions.size() * shape.pixels(), 0.0F);
  run.pool.for_each(shape.rows(), [&](std::size_t row) {
    for (std::size_t d = 0; d < directions.size(); ++d) {
      const auto [begin, end] = directions[d].columns(shape, row);
      for (std::size_t x = begin; x < end; ++x) {
        const std::size_t at =
            (layout.block_of(row, x) * directions.size() + d) * layout.lanes + x / layout.strip;
        result[d * shape.pixels() + row * shape.width + x] = static_cast<float>(values[at]);
      }
    }
  });
  return result;
}

template <class T>
void add_statistics(const Grid& grid, GridRun<T>& run, const GridOptions& options,
                    GridMarginals& result) {
  const std::size_t entries = grid.num_labels() * grid.num_labels();
  const std::size_t numbers = entries * run.layout.lanes;
  require_memory(static_cast<double>(2 * numbers * sizeof(T) * run.workspaces.size()),
                 "the statistics of the edges");
  result.label_pairs.resize(options.label_pairs ? entries : 0);
  for (GridWorkspace<T>& workspace : run.workspaces) {
    workspace.joint.resize(numbers);
    workspace.recent_pairs.resize(options.label_pairs ? numbers : 0, 0);
    workspace.label_pairs = result.label_pairs;
  }
  Buffer<T> edge_costs = run.zeros(options.edge_costs ? run.layout.slots.size() / 2 : 0);
  run.view.edge_costs = options.edge_costs ? edge_costs.data() : nullptr;
  run.total(grid_marginal_kernels<T>().statistics);
  if (options.edge_costs) result.edge_costs = unload_edges(grid, run, edge_costs);
  for (const GridWorkspace<T>& workspace : run.workspaces) {
    std::ranges::transform(result.label_pairs, workspace.label_pairs, result.label_pairs.begin(),
                           std::plus());
  }
}

}  // namespace

GridNeeds needs_of(const Grid& grid, const GridOptions& options, std::size_t rows_per_slot) {
  grid.check();
  check_iterations(options.max_iterations);
  check_tolerance(options.tolerance);
  check_damping(options.damping.value_or(0));
  const std::size_t labels = grid.num_labels();
  const std::size_t directions = grid.directions().size();
  const std::size_t edge_rows = options.edge_costs ? directions : 0;
  return {.budget = options.budget,
          .precision = options.precision,
          .needs_double = options.tolerance > 0 && options.tolerance < 1e-5,
          .rows = labels + 1 + edge_rows + 2 * directions * rows_per_slot,
          .result_bytes = sizeof(float) * (1 + edge_rows)};
}

Convergence repeat(const GridOptions& options, const Deadline& deadline,
                   const std::function<double(const Convergence&)>& step, std::size_t done) {
  Convergence state{.iterations = done};
  do {
    state.residual = step(state);
    ++state.iterations;
    state.converged = state.residual <= options.tolerance;
    if (options.progress) options.progress(state.iterations, state.residual);
  } while (!state.converged && state.iterations < options.max_iterations && !deadline.passed());
  return state;
}

template <class T>
GridMarginals report(const Grid& grid, GridRun<T>& run, const GridOptions& options,
                     const Convergence& convergence, GridKernel<T> log_partition,
                     const Buffer<T>& beliefs) {
  GridMarginals result{.log_partition = run.total(log_partition) - run.lowest_costs,
                       .converged = convergence.converged,
                       .iterations = convergence.iterations,
                       .residual = convergence.residual};
  if (options.edge_costs || options.label_pairs) add_statistics(grid, run, options, result);
  result.marginals = run.finish(beliefs);
  return result;
}

template GridMarginals report(const Grid&, GridRun<float>&, const GridOptions&, const Convergence&,
                              GridKernel<float>, const Buffer<float>&);
template GridMarginals report(const Grid&, GridRun<double>&, const GridOptions&, const Convergence&,
                              GridKernel<double>, const Buffer<double>&);

}  // namespace sepset::local
