#pragma once

#include <span>

#include "sepset/learning/allowed_transitions.hpp"
#include "sepset/learning/attributes.hpp"
#include "sepset/learning/chain_weights.hpp"
#include "sepset/learning/row_scorer.hpp"

namespace sepset {

// Turns weights and observations into the scores of a chain, reusing its memory.
class ChainScorer {
 public:
  // The weights must outlive it.
  explicit ChainScorer(const ChainWeights& weights);

  // Leaves starts and ends to the caller.
  void restrict(const AllowedTransitions& allowed) {
    allowed.restrict_matrices(std::span(transitions_), stride_);
  }
  // Without what edge attributes add.
  [[nodiscard]] std::span<const float> transitions() const { return transitions_; }

  // The view is valid until the next call.
  [[nodiscard]] BasicChain<float> score(const Observations& observations, std::size_t sequence);
  // That view's state scores, to add to.
  [[nodiscard]] std::span<float> states() { return states_; }

 private:
  void score_states(const Attributes& attributes, std::size_t first, std::size_t length);
  void score_edges(const Attributes& attributes, std::size_t first, std::size_t length);

  const ChainWeights* weights_;
  std::size_t stride_;
  RowScorer rows_;
  Buffer<float> states_;
  Buffer<float> transitions_;
  Buffer<float> edges_;
};

}  // namespace sepset
