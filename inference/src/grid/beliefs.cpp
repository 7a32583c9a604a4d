// Belief propagation and mean field on a grid.

#include <algorithm>
#include <cmath>

#include "grid/run.hpp"
#include "local/steering.hpp"

namespace sepset {
namespace {

using local::Convergence;
using local::GridOrder;
using local::GridRun;

std::size_t message_rows(std::size_t labels) { return labels == 2 ? 1 : labels; }

local::GridNeeds needs_of(const Grid& grid, const GridOptions& options, bool passes_messages) {
  grid.check();
  local::check_iterations(options.max_iterations);
  local::check_tolerance(options.tolerance);
  local::check_damping(options.damping.value_or(0));
  const std::size_t labels = grid.num_labels();
  const std::size_t directions = grid.directions().size();
  const std::size_t edge_rows = options.edge_costs ? directions : 0;
  return {.budget = options.budget,
          .precision = options.precision,
          .needs_double = options.tolerance > 0 && options.tolerance < 1e-5,
          .rows = labels + 1 + edge_rows +
                  (passes_messages ? 2 * directions * message_rows(labels) : 0),
          .result_bytes = sizeof(float) * (1 + edge_rows)};
}

// step(what has happened so far) gives the residual.
Convergence repeat(const GridOptions& options, const Deadline& deadline,
                   const std::function<double(const Convergence&)>& step) {
  Convergence state;
  do {
    state.residual = step(state);
    ++state.iterations;
    state.converged = state.residual <= options.tolerance;
    if (options.progress) options.progress(state.iterations, state.residual);
  } while (!state.converged && state.iterations < options.max_iterations && !deadline.passed());
  return state;
}

// Each pixel sends its own potentials.
template <class T>
Buffer<T> first_messages(const GridRun<T>& run) {
  const local::Block& block = run.layout.block;
  const std::size_t length = block.message_length();
  Buffer<T> messages = run.zeros(block.num_slots * message_rows(block.states));
  run.for_each_block([&, floor = run.view.floor](std::size_t b) {
    const T* const unary = run.view.unary + b * block.row_length;
    T* const first = &messages[b * block.num_slots * length];
    for (std::size_t at = 0; at < length; ++at) {
      first[at] =
          std::clamp(block.states == 2 ? unary[length + at] - unary[at] : unary[at], floor, -floor);
    }
    for (std::size_t k = 1; k < block.num_slots; ++k)
      std::copy_n(first, length, first + k * length);
  });
  return messages;
}

template <class T>
struct Propagated {
  Buffer<T> messages;
  Buffer<T> beliefs;
  Convergence convergence;
};

template <class T>
Propagated<T> propagate(GridRun<T>& run, local::GridKernel<T> kernel, std::string_view engine,
                        const GridOptions& options, const Deadline& deadline) {
  Propagated<T> result{.messages = run.resume(options.warm_start, engine)};
  const bool is_warm = !result.messages.empty();
  if (!is_warm) result.messages = first_messages(run);
  result.beliefs = run.zeros(run.layout.block.states);
  run.view.messages = run.view.new_messages = result.messages.data();
  run.view.beliefs = result.beliefs.data();
  local::Steering<T> steering(!is_warm, false);
  result.convergence = repeat(options, deadline, [&](const Convergence& state) {
    const GridOrder order = state.iterations % 2 == 0 ? GridOrder::forward : GridOrder::backward;
    run.view.damping =
        static_cast<T>(options.damping ? *options.damping : steering.steer(state, {}));
    return run.largest(kernel, order);
  });
  return result;
}

template <class T>
Buffer<float> unload_edges(const Grid& grid, const GridRun<T>& run, const Buffer<T>& values) {
  const std::vector<Direction> directions = grid.directions();
  const GridShape& shape = grid.shape();
  const local::GridLayout& layout = run.layout;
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
  for (local::GridWorkspace<T>& workspace : run.workspaces) {
    workspace.joint.resize(numbers);
    workspace.recent_pairs.resize(options.label_pairs ? numbers : 0, 0);
    workspace.label_pairs = result.label_pairs;
  }
  Buffer<T> edge_costs = run.zeros(options.edge_costs ? run.layout.slots.size() / 2 : 0);
  run.view.edge_costs = options.edge_costs ? edge_costs.data() : nullptr;
  run.total(local::grid_marginal_kernels<T>().statistics);
  if (options.edge_costs) result.edge_costs = unload_edges(grid, run, edge_costs);
  for (const local::GridWorkspace<T>& workspace : run.workspaces) {
    std::ranges::transform(result.label_pairs, workspace.label_pairs, result.label_pairs.begin(),
                           std::plus());
  }
}

template <class T>
GridMarginals report(const Grid& grid, GridRun<T>& run, const GridOptions& options,
                     const Convergence& convergence, local::GridKernel<T> log_partition,
                     const Buffer<T>& beliefs) {
  GridMarginals result{.log_partition = run.total(log_partition) - run.lowest_costs,
                       .converged = convergence.converged,
                       .iterations = convergence.iterations,
                       .residual = convergence.residual};
  if (options.edge_costs || options.label_pairs) add_statistics(grid, run, options, result);
  result.marginals = run.finish(beliefs);
  return result;
}

// The bound must be finite at the start; no update lowers it.
template <class T>
Buffer<T> first_fields(const Grid& grid, GridRun<T>& run, const GridOptions& options,
                       const Deadline& deadline) {
  const local::GridMarginalKernels<T>& kernels = local::grid_marginal_kernels<T>();
  const bool forbids = grid.compatibility.forbids();
  Buffer<T> beliefs = run.resume(options.warm_start, "mean field");
  run.view.beliefs = beliefs.data();
  if (!beliefs.empty() && (!forbids || run.total(kernels.field_bound) > -1e250)) return beliefs;
  beliefs = run.zeros(grid.num_labels());
  run.view.beliefs = beliefs.data();
  if (!forbids) {
    run.total(kernels.own_beliefs);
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

GridMarginals loopy_bp(const Grid& grid, const GridOptions& options) {
  const Deadline deadline(options.budget);
  return local::run_on_grid(grid, needs_of(grid, options, true), [&]<class T>(GridRun<T>& run) {
    const local::GridMarginalKernels<T>& kernels = local::grid_marginal_kernels<T>();
    Propagated<T> state = propagate(run, kernels.sum_product, "sum-product", options, deadline);
    GridMarginals result =
        report(grid, run, options, state.convergence, kernels.evaluate, state.beliefs);
    // Messages soften a forbidden pair, so they would not notice that nothing is allowed.
    if (grid.compatibility.forbids() && std::isinf(grid.energy(result.marginals.most_probable()))) {
      (void)local::allowed_labels(grid, deadline.rest());
    }
    run.keep(options.warm_start, "sum-product", std::move(state.messages));
    return result;
  });
}

GridLabelling max_product_bp(const Grid& grid, const GridOptions& options) {
  const Deadline deadline(options.budget);
  return local::run_on_grid(grid, needs_of(grid, options, true), [&]<class T>(GridRun<T>& run) {
    const local::GridMapKernels<T>& kernels = local::grid_map_kernels<T>();
    Propagated<T> state = propagate(run, kernels.max_product, "max-product", options, deadline);
    Buffer<T> states = run.zeros(1);
    run.view.states = states.data();
    run.total(kernels.decode_messages);
    run.keep(options.warm_start, "max-product", std::move(state.messages));
    GridLabelling result{.labels = run.labels(states),
                         .guarantee = Guarantee::upper_bound,
                         .converged = state.convergence.converged,
                         .iterations = state.convergence.iterations};
    result.energy = grid.energy(result.labels, run.pool.size());
    if (std::isinf(result.energy)) {
      result.labels = local::allowed_labels(grid, deadline.rest());
      result.energy = grid.energy(result.labels, run.pool.size());
    }
    return result;
  });
}

GridMarginals mean_field(const Grid& grid, const GridOptions& options) {
  const Deadline deadline(options.budget);
  return local::run_on_grid(grid, needs_of(grid, options, false), [&]<class T>(GridRun<T>& run) {
    const local::GridMarginalKernels<T>& kernels = local::grid_marginal_kernels<T>();
    Buffer<T> beliefs = first_fields(grid, run, options, deadline);
    const Convergence convergence = repeat(options, deadline, [&](const Convergence&) {
      return run.largest(kernels.mean_field, GridOrder::forward);
    });
    GridMarginals result = report(grid, run, options, convergence, kernels.field_bound, beliefs);
    result.guarantee = Guarantee::lower_bound;
    run.keep(options.warm_start, "mean field", std::move(beliefs));
    return result;
  });
}

}  // namespace sepset
