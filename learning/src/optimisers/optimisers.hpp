#pragma once

#include <algorithm>
#include <limits>

#include "sepset/learning/fit.hpp"

namespace sepset {

// What every optimiser is given. Each takes up `result` where the one before left it: its weights
// and its count of iterations.
struct FitContext {
  const Problem& problem;
  const FitOptions& options;
  const ThreadPool& pool;

  // Tells the caller of an iteration. False if the caller wants no more.
  [[nodiscard]] bool report(const FitProgress& progress) const {
    if (options.on_progress) options.on_progress(progress);
    return !options.stop_early || !options.stop_early(progress);
  }
};

inline constexpr double unknown_distance = std::numeric_limits<double>::infinity();

// What the tolerance is a fraction of. An optimum of 0 could never be neared relatively.
inline double objective_scale(double objective) { return std::max(objective, 1e-3); }

// Below this, distances drown in the rounding of float.
inline constexpr double float_tolerance = 3e-6;

// About how far rounding moves the objective. Frequent features repeat the same errors, so it grows
// with the data, not with its root.
template <class T>
double rounding_noise(const Problem& problem) {
  double terms = 0;
  for (std::size_t e = 0; e < problem.num_examples(); ++e) {
    terms += problem.importance(e) * static_cast<double>(problem.observed(e).size());
  }
  return terms * std::numeric_limits<T>::epsilon() / 2;
}

// In double precision, whatever found the weights.
inline double exact_objective(const FitContext& context, std::span<const double> weights) {
  return Objective<double>(context.problem, context.options.penalty(), context.pool,
                           context.options.stop)(weights);
}

// Throws unless there are no starting weights, or as many as the problem has.
void require_start(const Problem& problem, std::span<const double> start);

// L-BFGS, or OWL-QN if there is an l1 penalty.
template <class Scalar>
void lbfgs(const FitContext& context, double tolerance, FitResult& result);

void bfgs(const FitContext& context, FitResult& result);
void newton(const FitContext& context, FitResult& result);
void gradient_descent(const FitContext& context, FitResult& result);

// Each of these is several algorithms, and runs the one in the options.
void iterative_scaling(const FitContext& context, FitResult& result);
void stochastic_gradient(const FitContext& context, FitResult& result);
void mistake_driven(const FitContext& context, FitResult& result);

// The weights in `result` are only its first centre. If `may_yield`, it stops with no_progress as
// soon as a quasi-Newton method looks the faster way on.
void dual_ascent(const FitContext& context, double tolerance, bool may_yield, FitResult& result);

// For a loss whose marginals() gives a maximum of linear functions, and its subgradient. It needs
// an l2 penalty, and keeps the weights in `result` only if it finds no better.
void cutting_planes(const FitContext& context, FitResult& result);

// What stochastic_approximation() must know of a problem whose marginals are sampled.
struct GradientNoise {
  Buffer<float> feature_sizes;       // The typical value of each weight's feature; 0 in a gap.
  std::vector<std::size_t> samples;  // How many are behind each example's marginals.
};
void stochastic_approximation(const FitContext& context, const GradientNoise& noise,
                              FitResult& result);

// The memory that dual ascent keeps for the examples.
[[nodiscard]] double dual_state_bytes(const Problem& problem);

}  // namespace sepset
