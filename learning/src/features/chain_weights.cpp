#include "sepset/learning/chain_weights.hpp"

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {

std::size_t ChainWeights::num_active() const {
  return values.size() - static_cast<std::size_t>(std::ranges::count(values, 0.0F));
}

float ChainWeights::weight(std::size_t row, Label label) const {
  for (std::size_t k = starts[row]; k < starts[row + 1]; ++k) {
    if (labels[k] == label) return values[k];
  }
  return 0;
}

void ChainWeights::check() const {
  // No early exits, so that the loops are vectorised.
  std::uint16_t highest_label = 0;
  for (const std::uint16_t label : labels) highest_label = std::max(highest_label, label);
  int faults = 0;
  for (const float value : values) faults |= static_cast<int>(!std::isfinite(value));
  for (std::size_t row = 1; row < starts.size(); ++row) {
    faults |= static_cast<int>(starts[row] < starts[row - 1]);
  }
  if (faults != 0 || highest_label >= num_labels || num_labels > max_labels ||
      starts.size() != num_rows() + 1 || starts.back() != labels.size() ||
      values.size() != labels.size()) {
    throw Error("the weights are not finite, or do not fit their labels and attributes.");
  }
}

}  // namespace sepset
