#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "sepset/graph/chain.hpp"

namespace sepset {

using Symbol = std::uint32_t;

// Both have the bits of an int32 of -1.
inline constexpr Symbol missing_symbol = std::numeric_limits<Symbol>::max();
inline constexpr State unknown_state = std::numeric_limits<State>::max();

// Sequences of symbols or of numbers, end to end, as a view of the caller's memory.
struct HmmObservations {
  static constexpr double max_value = 1e100;  // Squares and their sums then stay finite.

  std::span<const std::size_t> starts;  // The first position of each sequence, and then the total.
  std::span<const Symbol> symbols;      // [position]
  std::span<const double> values;       // Or [position][dimension]; NaN if missing.
  std::size_t dimensions = 1;
  std::span<const State> known_states;  // [position], or empty.
  std::span<const std::string> names;   // [sequence], for messages; or empty.

  [[nodiscard]] std::size_t num_sequences() const { return starts.empty() ? 0 : starts.size() - 1; }
  [[nodiscard]] std::size_t size() const { return starts.empty() ? 0 : starts.back(); }
  // The positions at which something was observed.
  [[nodiscard]] std::size_t num_observed() const;
  // "sequence 3", or with its name.
  [[nodiscard]] std::string describe(std::size_t sequence) const;

  // Throws unless the sizes of the arrays fit together.
  void check_shape() const;
};

// The starts of sequences of these lengths.
[[nodiscard]] std::vector<std::size_t> starts_of(std::span<const std::size_t> lengths);

}  // namespace sepset
