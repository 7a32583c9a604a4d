#pragma once

#include <algorithm>
#include <cmath>
#include <span>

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

}  // namespace sepset
