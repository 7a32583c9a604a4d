#pragma once

#include <cstddef>
#include <span>

// From counts, observed or expected, to distributions. Both work on a table with one distribution
// in each row of `width` numbers.
namespace sepset {

// The most probable distributions under a Dirichlet prior of concentration 1 + pseudo_count:
//
//   p(j) = (count(j) + pseudo_count) / Sum_k (count(k) + pseudo_count)
//
// A pseudo-count of 0 gives maximum likelihood. `probabilities` holds the estimate so far, such as
// uniform rows: its zeros are structural and stay, and so does a row for which nothing was counted.
void estimate_distributions(std::span<const double> counts, std::size_t width, double pseudo_count,
                            std::span<double> probabilities);

// The log density of that prior, less its constant: pseudo_count Sum_j log p(j), for p(j) > 0.
[[nodiscard]] double log_dirichlet_prior(std::span<const double> probabilities,
                                         double pseudo_count);

}  // namespace sepset
