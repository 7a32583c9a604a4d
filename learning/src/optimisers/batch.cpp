// The stopping rule that the batch methods share.

#include "optimisers/batch.hpp"

#include <vector>

namespace sepset {
namespace {

// How far the last of these falling values is from their limit, if they go on falling at the
// geometric rate of their last two stretches. L-BFGS has plateaus, so it is never less than a few
// times the last stretch's fall.
double estimated_distance(const std::vector<double>& values) {
  const std::size_t last = values.size() - 1;
  const std::size_t stretch = std::max<std::size_t>(15, last / 5);
  if (last < 2 * stretch) return unknown_distance;
  const double earlier = values[last - 2 * stretch] - values[last - stretch];
  const double later = values[last - stretch] - values[last];
  if (later >= earlier) return unknown_distance;
  constexpr double margin = 4;
  return margin * later * std::max(1.0, later / (earlier - later));
}

// A method can sit on a plateau for longer than the estimate looks back, so the bound must come
// near as well. Under a faint l2 penalty it never does, and then only widens the margin. An l1
// penalty alone gives no bound, and no penalty at all may let the weights grow for ever.
double relative_distance(const std::vector<double>& values, std::optional<double> gap,
                         Penalty penalty, double noise) {
  const double bound = gap.value_or(values.back() + noise);
  const double estimate = estimated_distance(values);
  const double doubt = gap.value_or(penalty.l1 > 0 ? 0 : bound) / 5;
  const double guarded =
      std::max(estimate, penalty.l2 >= 0.01 ? doubt : std::min(doubt, 20 * estimate));
  return std::min(bound, guarded + noise) / objective_scale(values.back());
}

}  // namespace

template <class T>
void run_batch(const FitContext& context, BatchMethod& method, double tolerance,
               FitResult& result) {
  const FitOptions& options = context.options;
  result.weights = Buffer<double>();
  std::vector<double> values = {method.value()};
  const double noise = rounding_noise<T>(context.problem);
  const auto distance = [&] {
    return relative_distance(values, method.gap(), options.penalty(), noise);
  };
  result.stop_reason = StopReason::converged;
  while (distance() > tolerance) {
    if (result.iterations >= options.iteration_limit()) {
      result.stop_reason = StopReason::iteration_limit;
      break;
    }
    if (!method.step()) {
      // In double, a convex objective that is level and that no step lowers is at its minimum.
      const double fall = method.promised_fall() / objective_scale(method.value());
      const bool is_level =
          std::is_same_v<T, double> && tolerance >= 1e-12 && fall <= std::max(tolerance, 1e-7);
      if (fall > 0 && !is_level) result.stop_reason = StopReason::no_progress;
      break;
    }
    values.push_back(method.value());
    ++result.iterations;
    if (!context.report({result.algorithm, result.iterations, method.value(), distance(),
                         [&] { return method.weights(); }})) {
      result.stop_reason = StopReason::stopped_early;
      break;
    }
  }
  result.weights = method.weights();
  result.objective =
      std::is_same_v<T, double> ? method.value() : exact_objective(context, result.weights);
  result.gap = method.gap();
}

template void run_batch<float>(const FitContext&, BatchMethod&, double, FitResult&);
template void run_batch<double>(const FitContext&, BatchMethod&, double, FitResult&);

}  // namespace sepset
