#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "field/indicators.hpp"
#include "field/regression.hpp"

namespace sepset {

// Samples with what every regression on them needs.
struct CodedSamples {
  Indicators indicators;
  std::vector<Contrasts> contrasts;
};

// How hard each variable pulls to join a regression: the length of the mean loss's gradient in its
// coefficients. Measuring one reads all samples, so between measurements an upper bound is kept.
class Pulls {
 public:
  // Starts from the regression on the constant alone, whose pulls follow from the counts of pairs.
  Pulls(const CodedSamples& coded, Variable target, std::span<const Variable> candidates);

  // Goes over to a new solution, in which sample i is row row_of[i].
  void follow(const Regression& regression, std::span<const std::uint32_t> row_of);
  // Makes the bounds of these candidates exact.
  void measure(std::span<const Variable> variables, const std::stop_token& stop);

  [[nodiscard]] double bound(Variable v) const { return bounds_[v]; }

 private:
  const CodedSamples* coded_;
  double weight_;
  std::vector<double> bounds_;
  std::vector<Buffer<float>> residuals_;  // [contrast][sample]
  Buffer<float> weighted_;
  Buffer<float> change_;
  bool has_moved_ = false;
};

}  // namespace sepset
