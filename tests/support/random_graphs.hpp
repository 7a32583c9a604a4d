#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset::test {

struct TangleOptions {
  std::size_t variables = 8;
  std::size_t factors = 11;
  std::size_t max_states = 3;
  std::size_t max_arity = 3;
  double zeros = 0.15;  // The share of entries that are forbidden.
  double strength = 1;  // Log-potentials lie within this of 0.
};

// A graph with all that is awkward: unsorted and repeated scopes, constants, variables with one
// state or in no factor, several components and zeros. Its Z is not 0, with or without the
// evidence.
struct Tangle {
  FactorGraph graph;
  Evidence evidence;
};

inline Tangle random_tangle(std::uint64_t seed, const TangleOptions& options = {}) {
  Random random(seed);
  FactorGraph graph;
  Assignment allowed;
  for (std::size_t v = 0; v < options.variables; ++v) {
    const std::size_t states = random.below(8) == 0 ? 1 : 2 + random.below(options.max_states - 1);
    graph.add_variable(states);
    allowed.push_back(static_cast<State>(random.below(states)));
  }
  for (std::size_t f = 0; f < options.factors; ++f) {
    std::vector<Variable> scope(options.variables);
    std::iota(scope.begin(), scope.end(), 0);
    random.shuffle(std::span(scope));
    const std::size_t arity = random.below(20) == 0 ? 0 : 1 + random.below(options.max_arity);
    scope.resize(std::min(scope.size(), arity));
    std::size_t size = 1;
    std::size_t kept = 0;
    for (const Variable v : scope) {
      size *= graph.num_states(v);
      kept = kept * graph.num_states(v) + allowed[v];
    }
    std::vector<double> table(size);
    for (std::size_t k = 0; k < size; ++k) {
      const bool zero = k != kept && random.uniform() < options.zeros;
      table[k] = zero ? forbidden : random.uniform(-options.strength, options.strength);
    }
    graph.add_factor(scope, table);
  }
  Evidence evidence;
  for (Variable v = 0; v < options.variables; ++v) {
    if (random.below(8) == 0) evidence.observations.push_back({v, allowed[v]});
    if (random.below(8) != 0) continue;
    std::vector<double> log_likelihoods(graph.num_states(v));
    for (double& value : log_likelihoods) value = random.uniform(-1, 0);
    evidence.likelihoods.push_back({v, log_likelihoods});
  }
  return {graph, evidence};
}

}  // namespace sepset::test
