#pragma once

#include <span>

#include "sepset/learning/allowed_transitions.hpp"
#include "sepset/learning/attributes.hpp"
#include "sepset/learning/chain_weights.hpp"
#include "sepset/learning/feature_map.hpp"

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
  // A row of weights, to be added to a row of scores.
  struct Term {
    std::uint32_t begin;
    std::uint32_t end;
    float value;
    std::size_t scores;
  };

  [[nodiscard]] Term term(std::size_t row, float value, std::size_t scores) const {
    return {weights_->starts[row], weights_->starts[row + 1], value, scores};
  }
  void add(const Term& term, Buffer<float>& scores) const;
  void score_states(const Attributes& attributes, std::size_t first, std::size_t length);
  void score_edges(const Attributes& attributes, std::size_t first, std::size_t length);

  const ChainWeights* weights_;
  std::size_t stride_;
  FeatureMap full_rows_;
  Buffer<Term> other_rows_;
  Buffer<float> states_;
  Buffer<float> transitions_;
  Buffer<float> edges_;
};

}  // namespace sepset
