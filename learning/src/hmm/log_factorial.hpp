#pragma once

#include <array>
#include <cmath>

namespace sepset {

// For a whole number of 0 or more. std::lgamma would write to a global.
inline double log_factorial(double count) {
  static const auto table = [] {
    std::array<double, 256> logs{};
    for (std::size_t k = 2; k < logs.size(); ++k) logs[k] = logs[k - 1] + std::log(k);
    return logs;
  }();
  int sign = 0;
  return count < table.size() ? table[static_cast<std::size_t>(count)] : lgamma_r(count + 1, &sign);
}

}  // namespace sepset
