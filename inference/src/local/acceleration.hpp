#pragma once

#include <array>
#include <span>

#include "sepset/graph/support/memory.hpp"

namespace sepset::local {

// Anderson acceleration of an iteration x <- g(x) on log messages (Walker and Ni, 2011). It goes on
// from the mixture of the latest results g(x) whose residuals most nearly cancel. That shortens a
// slow approach, and reaches many fixed points that the plain iteration circles.
template <class T>
class Acceleration {
 public:
  static constexpr std::size_t depth = 16;
  static constexpr std::size_t copies = 2 * depth + 3;  // Of x, that it keeps.

  // Takes the result of a step, and replaces it with the point to step from next.
  void extrapolate(std::span<T> x);

 private:
  using Coefficients = std::array<double, depth>;
  [[nodiscard]] Coefficients solve(Coefficients right_side, std::size_t count) const;

  std::size_t steps_ = 0;
  Buffer<T> point_;
  Buffer<T> result_;
  Buffer<T> residual_;
  std::array<Buffer<T>, depth> result_changes_;
  std::array<Buffer<T>, depth> residual_changes_;
  std::array<Coefficients, depth> gram_{};  // Of the residual changes.
};

}  // namespace sepset::local
