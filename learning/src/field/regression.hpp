#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "field/contrasts.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/learning/field/samples.hpp"

namespace sepset {

// What one variable, or the constant 1, adds to the scores of the target's states.
struct Effect {
  Variable variable = 0;
  const Contrasts* contrasts = nullptr;  // Null for the constant.
  std::vector<double> coefficients;      // [its contrast][the target's contrast]
  double penalty = 0;                    // On the length of the coefficients.
};

// Multinomial logistic regression on tallied rows, with a group lasso. Both sides are coded by
// their contrasts, so that near independence the Hessian of the mean loss is the identity.
class Regression {
 public:
  // Column 0 is the target, and column k that of effects[k]. effects[0] is the constant. Rows that
  // lack the target count for nothing.
  Regression(const Samples& rows, const Contrasts& target, std::span<const Effect> effects);

  // Moves the effects to the minimum. Returns the deviance: twice the total loss, without the
  // penalties.
  double solve(std::span<Effect> effects, const std::stop_token& stop);

  // How closely solve() meets the conditions on the mean gradient.
  [[nodiscard]] double tolerance() const;

  // These describe the last solution.

  // For each row, contrast j of the target minus its expectation.
  [[nodiscard]] std::vector<float> residuals(std::size_t j) const;
  // The variance of the target's contrasts that the model leaves, from 0 to about 1.
  [[nodiscard]] double variance_left() const;
  // For each effect, Wald's estimate of what the deviance would gain without it. All are 0 if the
  // Hessian would cost more than the fits that it saves.
  [[nodiscard]] std::vector<double> wald_statistics(std::span<const Effect> effects) const;

 private:
  // The mean loss and its gradient.
  double evaluate(std::span<const double> coefficients, std::span<double> gradient);
  // For each row: the mean of a function of the target's state, and the covariance of two of its
  // contrasts times the row's weight.
  [[nodiscard]] std::vector<double> expected(auto function) const;
  [[nodiscard]] std::vector<double> covariances(std::size_t j, std::size_t k) const;
  [[nodiscard]] std::vector<double> weighted_gram(std::span<const double> weights) const;

  const Contrasts* target_;
  std::size_t classes_;
  std::size_t features_ = 1;  // With the constant.
  std::size_t rows_;
  std::size_t tile_;  // Rows are taken this many at a time, which stay in cache.
  double total_weight_ = 0;
  Buffer<double> weights_;  // They sum to 1.
  Buffer<double> labels_;
  Buffer<double> design_;         // [tile][feature][row]
  Buffer<double> probabilities_;  // [tile][class][row]
  Buffer<double> errors_;
};

}  // namespace sepset
