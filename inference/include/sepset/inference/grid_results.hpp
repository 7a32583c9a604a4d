#pragma once

#include <cstddef>
#include <optional>

#include "sepset/inference/results.hpp"

namespace sepset {

// A labelling of low energy.
struct GridLabelling {
  Assignment labels;  // Of each pixel.
  double energy = 0;
  Guarantee guarantee = Guarantee::exact;  // Of the energy, as the minimum; else an upper bound.
  bool converged = true;
  std::size_t iterations = 0;
  std::optional<double> lower_bound;  // On the minimum, from the inexact engines that prove one.
};

}  // namespace sepset
