#include <algorithm>
#include <cmath>

#include "grid/iteration.hpp"
#include "local/steering.hpp"

namespace sepset {
namespace {

using local::Convergence;
using local::GridRun;

std::size_t message_rows(std::size_t labels) { return labels == 2 ? 1 : labels; }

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
  result.convergence = local::repeat(options, deadline, [&](const Convergence& state) {
    run.view.damping =
        static_cast<T>(options.damping ? *options.damping : steering.steer(state, {}));
    return run.largest(kernel, local::order_of(state.iterations));
  });
  return result;
}

}  // namespace

GridMarginals loopy_bp(const Grid& grid, const GridOptions& options) {
  const Deadline deadline(options.budget);
  local::GridNeeds needs = local::needs_of(grid, options, message_rows(grid.num_labels()));
  needs.dearest_in_float = 55;  // Beyond it, sums would underflow and be done again in logs.
  return local::run_on_grid(grid, needs, [&]<class T>(GridRun<T>& run) {
    const local::GridMarginalKernels<T>& kernels = local::grid_marginal_kernels<T>();
    Propagated<T> state = propagate(run, kernels.sum_product, "sum-product", options, deadline);
    GridMarginals result =
        local::report(grid, run, options, state.convergence, kernels.evaluate, state.beliefs);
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
  return local::run_on_grid(
      grid, local::needs_of(grid, options, message_rows(grid.num_labels())),
      [&]<class T>(GridRun<T>& run) {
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

}  // namespace sepset
