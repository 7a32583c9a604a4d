#pragma once

#include <optional>

#include "sepset/models/sequence/training.hpp"

namespace sepset {

// Sequences with their answers.
struct LabelledData {
  Observations observations;
  Labelling labelling;
  // For what a structure reads beside attributes. It has neither ready-made attributes nor labels,
  // but for second ones, which are numbered as in the model. Of a chain's, only the starts are
  // left.
  Corpus corpus;
};

// All of a model that is fitted.
struct LearntWeights {
  ChainWeights chain;
  std::vector<WeightGroup> groups;
};

// What all fits of one training run share.
struct TrainingPlan {
  const TrainOptions& options;
  SequenceModel::Parts parts;         // All of the model but its weights.
  std::optional<LearntWeights> base;  // The weights to continue from, numbered as in `parts`.
  std::vector<double> class_weights;  // Of each label; empty if all are 1.

  [[nodiscard]] SequenceModel model_with(LearntWeights weights) const {
    SequenceModel::Parts whole = parts;
    whole.weights = std::move(weights.chain);
    whole.groups = std::move(weights.groups);
    return SequenceModel(std::move(whole));
  }
};

}  // namespace sepset
