// Drives the passes of DualState: acceleration, the stopping rule and the safeguards.
//
// Dual ascent slows down as the l2 penalty weakens. So it solves a stiffer problem, with a pull
// toward a centre, and every two passes the centre moves with momentum (Lin, Mairal and Harchaoui,
// 2015).

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "optimisers/dual_state.hpp"

namespace sepset {
namespace {

constexpr std::size_t passes_per_centre = 2;

// About the stiffness 2 l2 + kappa that took the fewest passes on chunking and tagging corpora.
double kappa_for(Penalty penalty) {
  if (is_lasso(penalty)) return std::clamp(2 * std::sqrt(penalty.l1), 0.05, 2.0);
  const double stiffness = std::max({4 * std::cbrt(penalty.l2), std::min(penalty.l1, 1.0), 0.05});
  return std::max(stiffness - 2 * penalty.l2, 0.0);
}

// Nesterov's: it builds up to the value for a strongly convex objective.
double momentum(std::size_t passes, double l2, double kappa) {
  const double root = std::sqrt(2 * l2 / (2 * l2 + kappa));
  const double moves = static_cast<double>(passes) / passes_per_centre;
  return std::min((1 - root) / (1 + root), (moves - 1) / (moves + 2));
}

// How far the objective is above its optimum. Half the divergence estimates the duality gap of the
// stiffer problem, of which the primal side is the lesser part. The last few steps disturb the
// busiest weights on top of that, which counts for more the fewer examples there are. The pull adds
// the distance from that problem's optimum to the true one.
struct Distance {
  double of_steps = 0;
  double of_centre = 0;
};

Distance estimated_distance(const FitContext& context, const DualState& state,
                            const DualState::Pass& pass) {
  const double share = 1.0 / 3 + 1500 / static_cast<double>(context.problem.num_examples());
  const double curvature = std::max(context.options.l2, 1e-3 * context.options.l1);
  return {share * pass.divergence, state.squared_pull() / (4 * curvature)};
}

// With many features to an example the centre settles first, and the steps are what is slow. A
// stiffer problem lets them be longer.
bool lacks_stiffness(const DualState& state, Penalty penalty, std::size_t passes,
                     Distance distance) {
  constexpr std::array<std::size_t, 2> earliest = {20, 36};  // The pass for each doubling.
  return penalty.l1 == 0 && state.doublings() < earliest.size() &&
         passes >= earliest[state.doublings()] && distance.of_centre < distance.of_steps;
}

// Judges the distances, pass by pass.
class Monitor {
 public:
  enum class Verdict { go_on, converged, unsteady, slow, stalled };

  // L-BFGS is at its slowest on a lasso, so dual ascent gets more patience there.
  explicit Monitor(Penalty penalty) : slow_ratio_(is_lasso(penalty) ? 0.9 : 0.5) {}

  Verdict judge(double distance, double tolerance) {
    const double previous = std::exchange(latest_, distance);
    if (distance <= tolerance && previous <= 10 * tolerance) return Verdict::converged;
    const bool jumped = distance > 10 * best_;
    best_ = std::min(best_, distance);
    if (++passes_ % 10 != 0)
      return jumped && distance > previous ? Verdict::unsteady : Verdict::go_on;
    const double ratio = best_ / std::exchange(best_before_, best_);
    stalls_ = ratio > 0.99 ? stalls_ + 1 : 0;
    if (stalls_ == 5) return Verdict::stalled;
    // Slow: too little gained in ten passes, and at that rate more than fifty are to come.
    return ratio > slow_ratio_ && best_ * std::pow(ratio, 5) > tolerance ? Verdict::slow
                                                                         : Verdict::go_on;
  }

  [[nodiscard]] bool is_stuck() const { return stalls_ > 0; }

 private:
  double slow_ratio_;
  double latest_ = std::numeric_limits<double>::infinity();
  double best_ = latest_;
  double best_before_ = latest_;  // Ten passes ago.
  std::size_t passes_ = 0;
  int stalls_ = 0;
};

bool has_bound(const FitContext& context) {
  return context.options.l2 > 0 && context.problem.is_fully_observed();
}

// The counts are kept divided by the stiffness, so their rounding shows more after each doubling.
double proved_optimum(const FitContext& context, const DualState& state) {
  const double growth = std::pow(4, static_cast<double>(state.doublings()));
  return state.lower_bound() - growth * rounding_noise<float>(context.problem);
}

// With few examples the estimate is wary, and the proof can come first. It takes a pass of its own,
// so the objective that was summed on the way must promise success.
bool is_proved(const FitContext& context, const DualState& state, double running_objective,
               double tolerance) {
  if (!has_bound(context)) return false;
  const double highest = proved_optimum(context, state) * (1 + tolerance);
  return running_objective <= highest * (1 + tolerance) &&
         exact_objective(context, state.weights()) <= highest;
}

StopReason run_passes(const FitContext& context, DualState& state, double tolerance, bool may_yield,
                      FitResult& result) {
  using Verdict = Monitor::Verdict;
  const FitOptions& options = context.options;
  Monitor monitor(options.penalty());
  Distance parts;
  while (result.iterations < options.iteration_limit()) {
    if (state.kappa() > 0 && result.iterations > 0 && result.iterations % passes_per_centre == 0) {
      state.move_centre(momentum(result.iterations, options.l2, state.kappa()));
      if (lacks_stiffness(state, options.penalty(), result.iterations, parts))
        state.double_stiffness();
    }
    const DualState::Pass pass = state.run_pass();
    ++result.iterations;
    const double objective = pass.loss + state.penalty();
    parts = estimated_distance(context, state, pass);
    const double distance = (parts.of_steps + parts.of_centre) / objective_scale(objective);
    if (!context.report({Algorithm::dual, result.iterations, objective, distance,
                         [&] { return state.weights(); }})) {
      return StopReason::stopped_early;
    }
    const Verdict verdict = monitor.judge(distance, tolerance);
    if (verdict == Verdict::converged ||
        (distance <= 50 * tolerance && is_proved(context, state, objective, tolerance))) {
      return StopReason::converged;
    }
    if (verdict == Verdict::stalled || (verdict == Verdict::slow && may_yield))
      return StopReason::no_progress;
    if (verdict == Verdict::unsteady || (verdict == Verdict::slow && monitor.is_stuck()))
      state.take_more_care();
  }
  return StopReason::iteration_limit;
}

}  // namespace

void dual_ascent(const FitContext& context, double tolerance, bool may_yield, FitResult& result) {
  const Penalty penalty = context.options.penalty();
  DualState state(context, kappa_for(penalty), result.weights);
  result.weights = Buffer<double>();
  // Without l2 the estimate runs high, and OWL-QN will confirm the result in any case.
  const double slack = penalty.l2 == 0 && may_yield ? 10 : 1;
  result.stop_reason = run_passes(context, state, slack * tolerance, may_yield, result);
  const double lower_bound = has_bound(context) ? proved_optimum(context, state) : 0;
  result.weights = std::move(state).finish();
  result.algorithm = Algorithm::dual;
  result.objective = exact_objective(context, result.weights);
  if (has_bound(context)) result.gap = std::max(result.objective - lower_bound, 0.0);

  // The proved gap closes about as the root of the distance. One far wider shows that the estimate
  // was misled, which features that act on no single variable can do. Without a proof, a method
  // that can confirm the result gets the last word.
  const double widest = 10 * std::sqrt(tolerance) * objective_scale(result.objective);
  const bool in_doubt = result.gap ? *result.gap > widest : may_yield;
  if (result.converged() && in_doubt) result.stop_reason = StopReason::no_progress;
}

}  // namespace sepset
