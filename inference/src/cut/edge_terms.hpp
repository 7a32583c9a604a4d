#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "sepset/graph/support/budget.hpp"

namespace sepset::cut {

// What an edge costs for each pair of bits, that of its lower node p first.
struct PairCosts {
  double c00 = 0;
  double c01 = 0;
  double c10 = 0;
  double c11 = 0;
};

// The same as terms of a Network (Kolmogorov and Zabih, 2004):
//
//   c00 + lower x_p + upper x_q + onward (1 - x_p) x_q + back x_p (1 - x_q)
//
// Any `lower` gives this form. The two arcs are not negative if c11 - c01 <= lower <= c10 - c00.
struct EdgeTerms {
  double lower = 0;
  double upper = 0;
  double onward = 0;
  double back = 0;
};

// For finite c00 and c11. An arc that would be negative is 0, which overstates that pair's cost.
inline EdgeTerms terms_at(const PairCosts& costs, double lower) {
  return {.lower = lower,
          .upper = (costs.c11 - costs.c00) - lower,
          .onward = std::max(lower - (costs.c11 - costs.c01), 0.0),
          .back = std::max((costs.c10 - costs.c00) - lower, 0.0)};
}

// The `lower` that splits evenly. It leaves a Potts term on the arcs alone, however large it is.
inline double even_share(const PairCosts& costs) { return (costs.c11 - costs.c00) / 2; }

// Nothing unless c00 + c11 <= c01 + c10, up to rounding in sums as large as `scale` or the costs.
// If all four costs are infinite, a term is NaN.
inline std::optional<EdgeTerms> exact_terms(const PairCosts& costs, double scale = 0) {
  const auto [c00, c01, c10, c11] = costs;
  if (c00 == unlimited || c11 == unlimited) {
    if (c00 == unlimited && c01 == unlimited) return EdgeTerms{-unlimited, c11 - c10};
    if (c00 == unlimited && c10 == unlimited) return EdgeTerms{c11 - c01, -unlimited};
    if (c11 == unlimited && c01 == unlimited) return EdgeTerms{c10 - c00, unlimited};
    if (c11 == unlimited && c10 == unlimited) return EdgeTerms{unlimited, c01 - c00};
    return std::nullopt;
  }
  const double least = c11 - c01;
  const double most = c10 - c00;
  if (least > most) {
    const double size =
        std::max({scale, std::abs(c00), std::abs(c01), std::abs(c10), std::abs(c11)});
    if (least - most > 1e-14 * size) return std::nullopt;
  }
  return terms_at(costs, std::min(std::max(even_share(costs), least), most));
}

}  // namespace sepset::cut
