// Block-coordinate Frank-Wolfe (Lacoste-Julien, Jaggi, Schmidt and Pletscher, 2013): dual ascent on
// a loss that is a maximum of linear functions. The weights jump about, so the result is their
// average, in which later passes count for more.

#include "arrays.hpp"
#include "optimisers/dual_state.hpp"

namespace sepset {

void frank_wolfe(const FitContext& context, FitResult& result) {
  constexpr std::size_t default_passes = 1000;
  const FitOptions& options = context.options;
  DualState state(context, 0, {}, DualState::Loss::piecewise_linear);
  Buffer<double> average(context.problem.num_weights(), 0);
  result.weights.resize(average.size(), 0);
  result.objective = exact_objective(context, result.weights);
  result.algorithm = Algorithm::dual;
  result.stop_reason = StopReason::iteration_limit;

  double distance = unknown_distance;
  const auto keep_if_better = [&](const Buffer<double>& weights) {
    const double objective = exact_objective(context, weights);
    if (objective < result.objective) result.weights = weights;
    result.objective = std::min(result.objective, objective);
  };
  const std::size_t limit = options.max_iterations.value_or(default_passes);
  for (std::size_t next_check = 1; result.iterations < limit;) {
    state.run_pass();
    const auto passes = static_cast<double>(++result.iterations);
    const Buffer<double> latest = state.weights();
    whole(average) += 4 / (passes + 3) * (whole(latest) - whole(average));
    // A check costs two passes, so they grow rarer.
    if (result.iterations >= std::min(next_check, limit)) {
      next_check += 1 + next_check / 6;
      keep_if_better(average);
      keep_if_better(latest);
      result.gap = std::max(result.objective - state.lower_bound(), 0.0);
      distance = *result.gap / objective_scale(result.objective);
    }
    const bool goes_on = context.report({Algorithm::dual, result.iterations, result.objective,
                                         distance, [&] { return result.weights; }});
    if (goes_on && distance > options.tolerance) continue;
    result.stop_reason = goes_on ? StopReason::converged : StopReason::stopped_early;
    return;
  }
}

}  // namespace sepset
