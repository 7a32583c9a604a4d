#pragma once

#include <algorithm>
#include <cmath>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

// log(exp(a) + exp(b)).
inline double log_add(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low == forbidden ? high : high + std::log1p(std::exp(low - high));
}

}  // namespace sepset
