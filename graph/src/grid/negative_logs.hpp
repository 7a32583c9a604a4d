#pragma once

#include <cmath>
#include <span>

namespace sepset {

// Replaces each value by -log(value).
void take_negative_logs(std::span<float> values);
inline void take_negative_logs(std::span<double> values) {
  for (double& value : values) value = -std::log(value);
}

}  // namespace sepset
