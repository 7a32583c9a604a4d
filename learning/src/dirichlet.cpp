#include "sepset/learning/dirichlet.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {

void estimate_distributions(std::span<const double> counts, std::size_t width, double pseudo_count,
                            std::span<double> probabilities) {
  if (!std::isfinite(pseudo_count) || pseudo_count < 0) {
    throw Error(fmt::format("a pseudo-count is finite and 0 or more, not {}.", pseudo_count));
  }
  if (counts.size() != probabilities.size() || width == 0 || counts.size() % width != 0) {
    throw Error(fmt::format("{} counts and {} probabilities are not the same rows of {}.",
                            counts.size(), probabilities.size(), width));
  }
  const auto smoothed = [&](std::size_t k) {
    return probabilities[k] > 0 ? counts[k] + pseudo_count : 0;
  };
  for (std::size_t row = 0; row < counts.size(); row += width) {
    double total = 0;
    for (std::size_t k = row; k < row + width; ++k) total += smoothed(k);
    if (total == 0) continue;
    for (std::size_t k = row; k < row + width; ++k) probabilities[k] = smoothed(k) / total;
  }
}

double log_dirichlet_prior(std::span<const double> probabilities, double pseudo_count) {
  if (pseudo_count == 0) return 0;
  double sum = 0;
  for (const double probability : probabilities) {
    if (probability > 0) sum += std::log(probability);
  }
  return pseudo_count * sum;
}

}  // namespace sepset
