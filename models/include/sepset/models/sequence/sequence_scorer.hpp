#pragma once

#include <optional>

#include "sepset/inference/softmax.hpp"
#include "sepset/learning/chain_scorer.hpp"
#include "sepset/models/sequence/model.hpp"

namespace sepset {

// Turns observations into a chain whose distribution is the model's p(labels | input). This is all
// that differs between the kinds of model when they tag. Use one per thread.
class SequenceScorer {
 public:
  // Keeps only the paths that `condition` allows, at their old odds. The model must outlive it.
  explicit SequenceScorer(const SequenceModel& model, AllowedTransitions condition = {});

  // Whether every chain's transitions are 0.
  [[nodiscard]] bool is_independent() const { return is_independent_; }

  // The view is valid until the next call.
  [[nodiscard]] BasicChain<float> score(const Observations& observations, std::size_t sequence);

 private:
  const SequenceModel* model_;
  const AllowedTransitions* allowed_;
  AllowedTransitions condition_;
  ChainScorer scorer_;
  std::optional<LocalNormaliser> normaliser_;
  bool is_independent_;
  Buffer<float> transitions_;
  Buffer<double> scratch_;
};

}  // namespace sepset
