#pragma once

#include <functional>
#include <optional>

#include "sepset/learning/attribute_features.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/models/sequence/evaluation.hpp"
#include "sepset/models/sequence/model.hpp"

namespace sepset {

struct TrainOptions {
  ModelKind model = ModelKind::crf;
  std::optional<FeatureTemplate> feature_template;  // By default, the built-in features.
  UnseenWeights unseen_weights = UnseenWeights::transitions;
  FitOptions fit;

  // Held-out data, with labels. Their scores go to `on_dev` after each iteration.
  const Corpus* dev = nullptr;
  std::function<void(const FitProgress&, const Evaluation&)> on_dev;
};

struct TrainResult {
  SequenceModel model;
  FitSummary summary;
};

// Move the corpus in if it is not needed afterwards; its memory is then free for training.
[[nodiscard]] TrainResult train_model(Corpus corpus, const TrainOptions& options = {});

}  // namespace sepset
