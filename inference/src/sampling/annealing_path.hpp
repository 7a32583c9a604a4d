#pragma once

#include "sampling/sampler.hpp"

namespace sepset::sampling {

// Distributions that lead from independent variables to an open graph. Factors of several variables
// start flat, and the others mild. Then the scale rises to 1 and the floor sinks, so a zero is a
// penalty that grows. No assignment is ruled out before the end, so the weights are valid whatever
// the support, and runs can pass between regions that zeros keep apart.
class AnnealingPath {
 public:
  explicit AnnealingPath(const FactorGraph& graph);

  // For a time from 0 to 1. At 1 only the zeros are still soft.
  [[nodiscard]] Softening at(double time) const;
  [[nodiscard]] double first_log_partition() const { return first_log_partition_; }

  // For when many runs still break a constraint at the end.
  void deepen() { depth_ = std::min(4 * depth_, std::max(depth_, deepest_)); }

 private:
  double first_log_partition_ = 0;
  double first_unary_scale_;
  double depth_;    // Of the last floor.
  double deepest_;  // Below this no sum of other factors can pay for a zero.
};

}  // namespace sepset::sampling
