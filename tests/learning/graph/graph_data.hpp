#pragma once

#include <cstdint>

#include "sepset/graph/support/random.hpp"
#include "sepset/learning/graph/training.hpp"

namespace sepset::test {

// What random labelled graphs should look like. They have variables of 3 and of 2 states.
struct GraphRecipe {
  std::size_t graphs = 4;
  std::size_t labellings = 1;  // Of each.
  bool cycles = false;         // Also brings a factor on three variables.
  bool hidden = false;
  bool forbids = false;  // Some entries of the tables.
  Tying tying = Tying::none;
  std::uint64_t seed = 0;
};

// The functions here go weight by weight, and share no arithmetic with the library.
struct GraphData {
  explicit GraphData(const GraphRecipe& recipe);

  [[nodiscard]] double factor_score(const GraphWeights& weights, std::size_t graph,
                                    std::size_t factor, std::span<const State> states) const;
  [[nodiscard]] double score(const GraphWeights& weights, std::size_t graph,
                             std::span<const State> states) const;
  // All assignments that agree with `given`, unless that is empty.
  [[nodiscard]] std::vector<Assignment> assignments(std::size_t graph,
                                                    std::span<const State> given = {}) const;
  [[nodiscard]] double log_partition(const GraphWeights& weights, std::size_t graph,
                                     std::span<const State> given = {}) const;
  // For the exact, pseudo-likelihood, piecewise and max-margin losses.
  [[nodiscard]] double loss(const GraphWeights& weights, GraphLoss loss) const;

  GraphSchema schema;
  GraphExamples examples;
};

// A vector for the learner's problem whose numbers survive unpack().
[[nodiscard]] Buffer<double> random_weights(const GraphLearner& learner, std::uint64_t seed);

// The learner's loss, without a penalty.
double loss_at(const GraphLearner& learner, std::span<const double> weights,
               std::span<double> gradient = {});

}  // namespace sepset::test
