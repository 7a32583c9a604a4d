#pragma once

#include <optional>

#include "optimisers/optimisers.hpp"

namespace sepset {

// A method that sees all the examples before each step, and lowers the objective with each.
class BatchMethod {
 public:
  virtual ~BatchMethod() = default;

  // False if no step lowers the objective.
  virtual bool step() = 0;

  [[nodiscard]] virtual double value() const = 0;
  [[nodiscard]] virtual Buffer<double> weights() const = 0;
  // value() - optimum is no more than this.
  [[nodiscard]] virtual std::optional<double> gap() const = 0;
  // What a step along the slope promises, at a guess of the curvature.
  [[nodiscard]] virtual double promised_fall() const = 0;
};

// Steps until the tolerance is met, and fills in `result`. The method computes in Scalar.
template <class Scalar>
void run_batch(const FitContext& context, BatchMethod& method, double tolerance, FitResult& result);

// The subgradient of least length, from the gradient of all but the l1 term: Andrew and Gao's
// pseudo-gradient.
template <class T>
T least_slope(T weight, T gradient, T l1) {
  const T right = gradient + (weight < 0 ? -l1 : l1);
  const T left = gradient + (weight > 0 ? l1 : -l1);
  return std::min<T>(right, 0) + std::max<T>(left, 0);
}

// The objective is 2 l2-strongly convex, so it is within |slope|^2 / (4 l2) of its minimum.
inline std::optional<double> gap_from_slope(double squared_slope, double value, Penalty penalty) {
  if (penalty.l2 == 0) return std::nullopt;
  return std::min(squared_slope / (4 * penalty.l2), value);
}

}  // namespace sepset
