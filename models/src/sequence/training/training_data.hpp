#pragma once

#include <optional>

#include "sepset/models/sequence/training.hpp"

namespace sepset {

// Sequences with their answers.
struct LabelledData {
  Observations observations;
  Labelling labelling;
};

// What all fits of one training run share.
struct TrainingPlan {
  const TrainOptions& options;
  SequenceModel::Parts parts;         // All of the model but its weights.
  std::optional<ChainWeights> base;   // The weights to continue from, numbered as in `parts`.
  std::vector<double> class_weights;  // Of each label; empty if all are 1.

  [[nodiscard]] SequenceModel model_with(ChainWeights weights) const {
    SequenceModel::Parts whole = parts;
    whole.weights = std::move(weights);
    return SequenceModel(std::move(whole));
  }
};

}  // namespace sepset
