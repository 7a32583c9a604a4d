#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "local/layout.hpp"

namespace sepset::local {

// The log-potentials of a graph, arranged for a layout. Each table and each variable's row is
// shifted so that its largest entry is 0; none may be all -inf, which an OpenGraph never has.
template <class T>
struct Potentials {
  double constant = 0;  // The shifts, and the factors of no variable.
  Buffer<T> unary;      // Rows: each variable's own factors, summed. Padding is -inf.
  Buffer<T> tables;     // A whole vector can be read from any entry.

  // For each slot, a band K if its table depends only on min(|a - b|, K) and is least at K, as
  // Potts and truncated costs do. A message then takes O(states * K). Others have 0; empty if all
  // do.
  std::vector<std::uint16_t> bands;
  [[nodiscard]] const std::uint16_t* bands_or_null() const {
    return bands.empty() ? nullptr : bands.data();
  }
};

// With `weights`, the table of factor f is divided by weights[f]; the layout must have been made
// for them. T is float or double.
template <class T>
[[nodiscard]] Potentials<T> load_potentials(const FactorGraph& graph, const Layout& layout,
                                            const ThreadPool& pool,
                                            std::span<const double> weights = {});

// A log value that is not a zero, in a range where sums of many stay finite.
template <class T>
[[nodiscard]] T narrow(double log_value) {
  constexpr double lowest = std::numeric_limits<T>::lowest() * 0x1p-32;
  return static_cast<T>(std::max(log_value, lowest));
}

// The largest difference between two finite entries of one table. It tells whether float will do.
[[nodiscard]] double largest_spread(const FactorGraph& graph);

}  // namespace sepset::local
