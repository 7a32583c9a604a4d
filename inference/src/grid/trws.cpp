#include <cmath>

#include "grid/run.hpp"
#include "local/schedules.hpp"
#include "map/descent.hpp"

namespace sepset {
namespace {

using local::GridOrder;

template <class T>
GridLabelling descend(const Grid& grid, local::GridRun<T>& run, const GridTrwsOptions& options,
                      const Deadline& deadline) {
  const local::GridMapKernels<T>& kernels = local::grid_map_kernels<T>();
  Buffer<T> messages = run.zeros(run.layout.slots.size() / 2 * grid.num_labels());
  Buffer<T> states = run.zeros(1);
  Buffer<T> best = run.zeros(1);
  run.view.messages = messages.data();

  // Scores leave out each pixel's lowest cost. Every sum behind a bound is rounded, so the bound
  // gives way by a unit in the last place of all their terms.
  const auto rounding = [&](double score) {
    return std::numeric_limits<T>::epsilon() * (2 * run.pair_magnitude + std::abs(score));
  };
  const auto iterate = [&] {
    run.total(kernels.dual, GridOrder::forward);
    const double bound = run.total(kernels.dual, GridOrder::backward);
    return bound + rounding(bound);
  };
  const auto decode = [&](MapResult& result) {
    run.view.states = states.data();
    run.total(kernels.decode_dual);
    double score = run.total(kernels.score);
    if (score < local::forbidden_pair<T> * 1e-6) score = forbidden;
    if (score < result.log_score) return;
    result.log_score = score;
    best.swap(states);
  };
  const auto is_close = [&](MapResult& result) {
    const double bound = result.upper_bound.value_or(unlimited);
    if (options.progress)
      options.progress(result.iterations, run.lowest_costs - result.log_score,
                       run.lowest_costs - bound);
    const double gap = bound - result.log_score;
    if (std::is_same_v<T, double> && gap <= 64 * rounding(bound))
      result.guarantee = Guarantee::exact;
    return result.guarantee == Guarantee::exact || gap <= options.relative_gap * std::abs(bound);
  };
  const MapResult found = map::descend({iterate, decode, is_close}, options.max_iterations,
                                       options.tolerance, deadline);

  GridLabelling result{
      .labels = run.labels(best), .converged = found.converged, .iterations = found.iterations};
  result.energy = grid.energy(result.labels, run.pool.size());
  if (std::isinf(result.energy) && grid.compatibility.forbids()) {
    throw Error("some labels cost +inf together, and no labelling was found that avoids them all.");
  }
  const bool is_exact = found.guarantee == Guarantee::exact;
  result.guarantee = is_exact ? Guarantee::exact : Guarantee::upper_bound;
  const double bound = run.lowest_costs - found.upper_bound.value_or(unlimited);
  result.lower_bound = is_exact ? result.energy : std::min(bound, result.energy);
  return result;
}

}  // namespace

GridLabelling trws(const Grid& grid, const GridTrwsOptions& options) {
  grid.check();
  local::check_iterations(options.max_iterations);
  local::check_tolerance(options.tolerance);
  local::check_tolerance(options.relative_gap);
  const Deadline deadline(options.budget);
  const local::GridNeeds needs{.budget = options.budget,
                               .precision = options.precision,
                               .rows = grid.directions().size() * grid.num_labels() + 2,
                               .result_bytes = sizeof(State)};
  return local::run_on_grid(grid, needs,
                            [&](auto& run) { return descend(grid, run, options, deadline); });
}

Assignment local::allowed_labels(const Grid& grid, const Budget& budget) {
  return trws(grid, {.budget = budget, .max_iterations = 100}).labels;
}

}  // namespace sepset
