#pragma once

#include <cstdint>
#include <vector>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

// A smaller graph with the same distribution. Evidence and zeros have been propagated, and the
// states that they rule out are gone, with the variables that this settles. Every variable left is
// in some factor, scopes are sorted, and none is empty or lies within another.
struct Reduction {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  FactorGraph graph;
  double log_constant = 0;  // To add to a log score. It is -inf if Z was found to be 0.

  std::vector<Variable> images;      // By original variable: the reduced one, or none.
  Ragged<State> open_states;         // By original variable.
  std::vector<std::uint32_t> hosts;  // By original factor: the reduced one that holds it, or none.
  std::vector<std::uint32_t> homes;  // By reduced variable: its smallest factor.

  [[nodiscard]] Assignment expand(std::span<const State> assignment) const;

  // The marginals of the reduced variables, from those of the reduced factors.
  [[nodiscard]] Marginals variable_marginals(const Marginals& factors) const;
  // Those of the original graph, from those of the reduced one.
  [[nodiscard]] Marginals expand_variables(const FactorGraph& original, const Marginals& variables,
                                           double if_settled = 1) const;
  [[nodiscard]] Marginals expand_factors(const FactorGraph& original,
                                         const Marginals& factors) const;

  // Further evidence on the original variables, as likelihoods of the reduced ones. What it says of
  // settled variables is added to `log_weight`.
  [[nodiscard]] std::vector<Evidence::Likelihood> translate(const Evidence& evidence,
                                                            double& log_weight) const;
};

// Unless `keep_scopes`, a variable also leaves each factor in which it is independent of the rest.
// The factors' marginals can then not be expanded.
[[nodiscard]] Reduction reduce(const FactorGraph& graph, const Evidence& evidence,
                               bool keep_scopes = false);

}  // namespace sepset
