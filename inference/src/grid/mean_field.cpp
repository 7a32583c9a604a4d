#include <algorithm>

#include "grid/iteration.hpp"

namespace sepset {
namespace {

using local::Convergence;
using local::GridRun;

// The bound must be finite at the start; no update lowers it. `sweeps` counts those that it makes.
template <class T>
Buffer<T> first_fields(const Grid& grid, GridRun<T>& run, const GridOptions& options,
                       const Deadline& deadline, std::size_t& sweeps) {
  const local::GridMarginalKernels<T>& kernels = local::grid_marginal_kernels<T>();
  const bool forbids = grid.compatibility.forbids();
  Buffer<T> beliefs = run.resume(options.warm_start, "mean field");
  run.view.beliefs = beliefs.data();
  if (!beliefs.empty() && (!forbids || run.total(kernels.field_bound) > -1e250)) return beliefs;
  beliefs = run.zeros(grid.num_labels());
  run.view.beliefs = beliefs.data();
  if (!forbids) {
    run.total(kernels.own_beliefs);
    const std::size_t cooling =
        run.needs_cooling() ? std::min<std::size_t>(15, options.max_iterations / 2) : 0;
    while (sweeps < cooling && !deadline.passed()) {
      run.cool(cooling - sweeps, cooling);
      const double change = run.largest(kernels.mean_field, local::order_of(sweeps++));
      if (options.progress) options.progress(sweeps, change);
    }
    run.cool(0, cooling);
    return beliefs;
  }
  const Assignment labels = local::allowed_labels(grid, deadline.rest(0.5));
  run.for_each_block([&](std::size_t b) {
    run.layout.for_each_pixel(b, [&](std::size_t lane, std::size_t pixel) {
      beliefs[(b * grid.num_labels() + labels[pixel]) * run.layout.lanes + lane] = 1;
    });
  });
  return beliefs;
}

}  // namespace

GridMarginals mean_field(const Grid& grid, const GridOptions& options) {
  const Deadline deadline(options.budget);
  return local::run_on_grid(grid, local::needs_of(grid, options, 0), [&]<class T>(GridRun<T>& run) {
    const local::GridMarginalKernels<T>& kernels = local::grid_marginal_kernels<T>();
    std::size_t sweeps = 0;
    Buffer<T> beliefs = first_fields(grid, run, options, deadline, sweeps);
    const auto sweep = [&](const Convergence& state) {
      return run.largest(kernels.mean_field, local::order_of(state.iterations));
    };
    const Convergence convergence = local::repeat(options, deadline, sweep, sweeps);
    GridMarginals result =
        local::report(grid, run, options, convergence, kernels.field_bound, beliefs);
    result.guarantee = Guarantee::lower_bound;
    run.keep(options.warm_start, "mean field", std::move(beliefs));
    return result;
  });
}

}  // namespace sepset
