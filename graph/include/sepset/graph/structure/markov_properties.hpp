#pragma once

#include <optional>

#include "sepset/graph/structure/network.hpp"
#include "sepset/graph/structure/separation.hpp"
#include "sepset/graph/support/budget.hpp"

// Whether a small distribution fits a graph (Lauritzen, 1996, section 3.2):
//
//   factorisation => global => local => pairwise,
//
// and back again if no state has probability 0 (Hammersley and Clifford). The distribution is any
// FactorGraph, such as one with a single table; its own structure plays no part.
namespace sepset {

inline constexpr std::size_t max_joint_states = std::size_t{1} << 20;

struct MarkovOptions {
  double tolerance = 1e-6;  // Probabilities are equal if their logs differ by no more.
  Budget budget;            // Running out of time is an error.
};

// Whether p(a, b, c) p(c) = p(a, c) p(b, c) in every state.
[[nodiscard]] bool is_independent(const FactorGraph& distribution, const Independence& statement,
                                  const MarkovOptions& options = {});

// For each property, a statement that it makes and the distribution breaks; nothing if it holds.
struct MarkovViolations {
  std::optional<Independence> pairwise;  // Two variables with no edge, given all others.
  std::optional<Independence> local;     // A variable and the rest, given its neighbours.
  std::optional<Independence> global;    // Any two sets, given one that separates them.
};

[[nodiscard]] MarkovViolations markov_violations(const FactorGraph& distribution,
                                                 const Network& network,
                                                 const MarkovOptions& options = {});

struct Factorisation {
  std::optional<FactorGraph>
      factors;  // One for each maximal clique, with Z = 1, if there are such.
  // Otherwise a state of probability 0 whose every clique is in a possible state, or else the state
  // that the best fit misses most.
  Assignment witness;
  bool positive = true;  // Whether every state is possible.
};

// Decides the question with or without zeros.
[[nodiscard]] Factorisation factorise(const FactorGraph& distribution, const Network& network,
                                      const MarkovOptions& options = {});

}  // namespace sepset
