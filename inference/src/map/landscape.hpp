#pragma once

#include <cstdint>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset::map {

// A graph with the indices that every searcher reads. Work is counted in steps of about a
// nanosecond, so that a search can be repeated.
struct Landscape {
  explicit Landscape(const FactorGraph& searched);

  // Deals the variables that are `wanted` into regions of `size`, made of balls grown at random.
  [[nodiscard]] Ragged<Variable> regions(std::vector<std::uint8_t> wanted, std::size_t size,
                                         Random& random) const;

  // The variables on which two assignments differ fall into groups that share no factor. This takes
  // each group from `donor` unless that lowers the score (partition crossover; Whitley et al.,
  // 2009).
  void recombine(Assignment& assignment, const Assignment& donor) const;

  const FactorGraph& graph;
  Ragged<std::uint32_t> factors;
  Ragged<Variable> neighbours;
  std::size_t most_states = 1;
  double turned_entries = 0;  // Of all tables, once for each of their variables.
};

// 1 for each variable on which they differ.
[[nodiscard]] std::vector<std::uint8_t> differences(const Assignment& a, const Assignment& b);

}  // namespace sepset::map
