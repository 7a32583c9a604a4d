#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/graph/structure/separation.hpp"
#include "sepset/graph/support/random.hpp"

// Graphs small enough that a set of variables is a bit mask, and every set can be tried.
namespace sepset::test {

using Set = std::vector<Variable>;
using Sets = std::vector<Set>;
using Mask = std::uint32_t;

inline Topology small_topology(std::uint64_t seed, std::size_t most = 9) {
  Random random(seed + 1000);
  return make_topology({.shape = Shape::erdos_renyi,
                        .size = 1 + random.below(most),
                        .probability = random.uniform(0.1, 0.8),
                        .seed = seed});
}

inline Set members(Mask mask) {
  Set set;
  for (; mask != 0; mask &= mask - 1) set.push_back(std::countr_zero(mask));
  return set;
}

inline Sets sets_of(const Ragged<Variable>& rows) {
  Sets sets(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) sets[k].assign(rows[k].begin(), rows[k].end());
  return sets;
}

inline bool has(std::span<const Variable> set, Variable v) {
  return std::ranges::count(set, v) > 0;
}

inline std::size_t edges_within(const Network& network, std::span<const Variable> set) {
  std::size_t ends = 0;
  for (const Variable a : set) {
    for (const Variable b : set) ends += network.adjacent(a, b) ? 1 : 0;
  }
  return ends / 2;
}

inline bool is_clique(const Network& network, const Set& set) {
  return 2 * edges_within(network, set) + set.size() == set.size() * set.size();
}

// What paths from `start` reach without leaving `allowed`.
inline Mask reach(const Network& network, Mask start, Mask allowed) {
  for (std::size_t round = 0; round < network.num_variables(); ++round) {
    for (const Variable v : members(start)) {
      for (const Variable u : network.neighbours(v)) start |= (1U << u) & allowed;
    }
  }
  return start;
}

inline Mask mask_of(std::span<const Variable> set) {
  Mask mask = 0;
  for (const Variable v : set) mask |= 1U << v;
  return mask;
}

inline bool separates(const Network& network, const Independence& statement) {
  return (reach(network, mask_of(statement.first), ~mask_of(statement.given)) &
          mask_of(statement.second)) == 0;
}

// The digits of `code` in base 4 put each variable in one of the three sets, or in none.
inline Independence statement_of(std::size_t code, std::size_t num_variables) {
  Independence statement;
  for (Variable v = 0; v < num_variables; ++v, code /= 4) {
    if (code % 4 == 1) statement.first.push_back(v);
    if (code % 4 == 2) statement.second.push_back(v);
    if (code % 4 == 3) statement.given.push_back(v);
  }
  return statement;
}

}  // namespace sepset::test
