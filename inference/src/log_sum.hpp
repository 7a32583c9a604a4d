#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

// log(exp(a) + exp(b)).
inline double log_add(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low == forbidden ? high : high + std::log1p(std::exp(low - high));
}

inline double log_sum_exp(std::span<const double> terms) {
  const double peak = std::ranges::max(terms);
  if (peak == forbidden) return forbidden;
  double sum = 0;
  for (const double term : terms) sum += std::exp(term - peak);
  return peak + std::log(sum);
}

// A product of many scaled probabilities of type T, with one logarithm for many factors.
template <class T>
class LongProduct {
 public:
  void multiply(T factor) {
    product_ *= factor;
    if (product_ > 1 / range && product_ < range) return;
    log_ += std::log(product_);
    product_ = 1;
  }
  [[nodiscard]] double log() const { return log_ + std::log(product_); }

 private:
  static constexpr double range = std::is_same_v<T, float> ? 1e250 : 1e12;
  double log_ = 0;
  double product_ = 1;
};

}  // namespace sepset
