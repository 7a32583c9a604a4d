#include "sepset/learning/fit.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "optimisers/optimisers.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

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

// Dual ascent, L-BFGS in float and L-BFGS in double, as far as they are chosen and needed.
void run_stages(const FitContext& context, FitResult& result) {
  const FitOptions& options = context.options;
  const Problem& problem = context.problem;
  const double in_float = std::max(options.tolerance, float_tolerance);
  const bool is_small = total_potentials(problem) < small_problem;
  // Each stage runs unless the one before has reached the tolerance or been stopped.
  const auto is_finished = [&] {
    return result.converged() ? options.tolerance >= float_tolerance
                              : result.stop_reason != StopReason::no_progress;
  };

  const bool automatic = options.algorithm == Algorithm::automatic;
  if (options.algorithm == Algorithm::dual ||
      (automatic && !is_small && suits_dual_ascent(problem, options))) {
    dual_ascent(context, in_float, automatic, result);
    if (is_finished() || (!automatic && !result.converged())) return;
    const Buffer<double> origin(problem.num_weights(), 0);
    if (exact_objective(context, origin) < result.objective) result.weights = origin;
  } else {
    result.weights.resize(problem.num_weights(), 0);
    result.stop_reason = StopReason::no_progress;
  }
  if (!is_small && !result.converged()) {
    lbfgs<float>(context, in_float, result);
    if (is_finished()) return;
  }
  lbfgs<double>(context, options.tolerance, result);
}

void require_suitable(const Problem& problem, Algorithm algorithm) {
  const bool scales = algorithm == Algorithm::gis || algorithm == Algorithm::iis;
  const auto refusal = [&](std::string_view need) {
    return Error(fmt::format("{} needs {}. Use auto or lbfgs.", name_of(algorithm), need));
  };
  if (scales && !problem.has_nonnegative_features()) {
    throw refusal("features that are never negative");
  }
  if ((scales || !maximises_likelihood(algorithm)) && !problem.is_fully_observed()) {
    throw refusal("every label to be known");
  }
}

auto* optimiser_for(Algorithm algorithm) {
  using enum Algorithm;
  if (algorithm == bfgs) return &sepset::bfgs;
  if (algorithm == newton) return &sepset::newton;
  if (algorithm == gd) return &gradient_descent;
  if (algorithm == gis || algorithm == iis) return &iterative_scaling;
  if (algorithm == sgd || algorithm == adagrad) return &stochastic_gradient;
  return maximises_likelihood(algorithm) ? &run_stages : &mistake_driven;
}

}  // namespace

std::size_t FitOptions::iteration_limit() const {
  if (max_iterations) return *max_iterations;
  if (!maximises_likelihood(algorithm)) return 10;
  return algorithm == Algorithm::sgd || algorithm == Algorithm::adagrad ? 150 : 10000;
}

void FitOptions::check() const {
  for (const auto& [name, value] : {std::pair{"l1", l1}, {"l2", l2}, {"tolerance", tolerance}}) {
    if (value >= 0 && value <= 1e20) continue;
    throw Error(fmt::format("{} is {}, but must be from 0 to 1e20.", name, value));
  }
  for (const auto& [name, value] : {std::pair{"learning rate", learning_rate.value_or(1)},
                                    {"aggressiveness", aggressiveness}}) {
    if (value > 0 && value <= 1e6) continue;
    throw Error(fmt::format("the {} is {}, but must be above 0 and at most 1e6.", name, value));
  }
  if (!maximises_likelihood(algorithm) && l1 > 0) {
    throw Error(fmt::format("{} has no penalty, so l1 must be 0. For a sparse model, use auto.",
                            name_of(algorithm)));
  }
  if (algorithm == Algorithm::dual && l1 + l2 == 0) {
    throw Error("dual ascent needs an l1 or l2 penalty above 0. Without one, use lbfgs.");
  }
}

void require_start(const Problem& problem, std::span<const double> start) {
  if (!start.empty() && start.size() != problem.num_weights()) {
    throw Error(fmt::format("there are {} starting weights, but the problem has {}.", start.size(),
                            problem.num_weights()));
  }
}

FitResult fit(const Problem& problem, const FitOptions& options, std::span<const double> start) {
  options.check();
  require_start(problem, start);
  if (const std::size_t size = problem.num_weights(); size != padded(size)) {
    throw Error(fmt::format("a problem's weights must fill whole vectors: it has {}, and needs {}.",
                            size, padded(size)));
  }
  require_suitable(problem, options.algorithm);
  const ThreadPool pool(options.threads);
  const FitContext context{problem, options, pool};
  FitResult result{{options.algorithm}, {start.begin(), start.end()}};
  if (options.algorithm > Algorithm::owlqn) result.weights.resize(problem.num_weights(), 0);
  optimiser_for(options.algorithm)(context, result);
  if (!problem.is_fully_observed()) result.gap.reset();  // The proof needs a convex loss.
  return result;
}

std::string_view name_of(Algorithm algorithm) {
  constexpr std::array names = {"auto", "dual", "lbfgs", "owlqn",   "bfgs",       "newton", "gd",
                                "gis",  "iis",  "sgd",   "adagrad", "perceptron", "pa",     "arow"};
  return names.at(static_cast<std::size_t>(algorithm));
}

std::string_view name_of(StopReason reason) {
  constexpr std::array names = {"converged", "iteration limit reached", "no further progress",
                                "stopped early"};
  return names.at(static_cast<std::size_t>(reason));
}

}  // namespace sepset
