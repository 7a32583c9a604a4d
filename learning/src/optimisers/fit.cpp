#include "sepset/learning/fit.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "optimisers/optimisers.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// Under this many potentials a pass takes so little time that double precision is free.
constexpr std::size_t small_problem = 50000;

bool suits_dual_ascent(const Problem& problem, const FitOptions& options) {
  constexpr std::size_t fewest_examples = 100;  // With fewer, a pass has too few steps.
  constexpr double most_bytes = 3e9;
  const double bytes = dual_state_bytes(problem);
  return options.l1 + options.l2 > 0 && problem.num_examples() >= fewest_examples &&
         bytes <= std::min(most_bytes, static_cast<double>(memory_limit()) / 3);
}

}  // namespace

void FitOptions::check() const {
  for (const auto& [name, value] : {std::pair{"l1", l1}, {"l2", l2}, {"tolerance", tolerance}}) {
    if (value >= 0 && value <= 1e20) continue;
    throw Error(fmt::format("{} is {}, but must be from 0 to 1e20.", name, value));
  }
  if (algorithm == Algorithm::dual && l1 + l2 == 0) {
    throw Error("dual ascent needs an l1 or l2 penalty above 0. Without one, use lbfgs.");
  }
}

FitResult fit(const Problem& problem, const FitOptions& options, std::span<const double> start) {
  options.check();
  if (!start.empty() && start.size() != problem.num_weights()) {
    throw Error(fmt::format("there are {} starting weights, but the problem has {}.", start.size(),
                            problem.num_weights()));
  }
  const ThreadPool pool(options.threads);
  const FitContext context{problem, options, pool};
  const double in_float = std::max(options.tolerance, float_tolerance);
  const bool is_small = total_potentials(problem) < small_problem;
  FitResult result;
  result.weights.assign(start.begin(), start.end());
  // Each stage runs unless the one before has reached the tolerance or the iteration limit.
  const auto is_finished = [&] {
    return result.stop_reason == StopReason::iteration_limit ||
           result.stop_reason == StopReason::stopped_early ||
           (result.converged() && options.tolerance >= float_tolerance);
  };

  const bool automatic = options.algorithm == Algorithm::automatic;
  if (options.algorithm == Algorithm::dual ||
      (automatic && !is_small && suits_dual_ascent(problem, options))) {
    dual_ascent(context, in_float, automatic, result);
    if (is_finished() || (!automatic && !result.converged())) return result;
    const Buffer<double> origin(problem.num_weights(), 0);
    if (exact_objective(context, origin) < result.objective) result.weights = origin;
  } else {
    result.weights.resize(problem.num_weights(), 0);
    result.stop_reason = StopReason::no_progress;
  }
  if (!is_small && !result.converged()) {
    quasi_newton<float>(context, in_float, result);
    if (is_finished()) return result;
  }
  quasi_newton<double>(context, options.tolerance, result);
  return result;
}

std::string_view name_of(Algorithm algorithm) {
  constexpr std::array names = {"auto", "dual", "lbfgs", "owlqn"};
  return names.at(static_cast<std::size_t>(algorithm));
}

std::string_view name_of(StopReason reason) {
  constexpr std::array names = {"converged", "iteration limit reached", "no further progress",
                                "stopped early"};
  return names.at(static_cast<std::size_t>(reason));
}

}  // namespace sepset
