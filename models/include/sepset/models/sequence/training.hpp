#pragma once

#include <functional>
#include <optional>

#include "sepset/learning/attribute_features.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/models/sequence/evaluation.hpp"
#include "sepset/models/sequence/model.hpp"
#include "sepset/models/sequence/topology.hpp"

namespace sepset {

struct TrainOptions {
  ModelKind model = ModelKind::crf;
  std::optional<FeatureTemplate> feature_template;  // By default, the built-in features.
  std::optional<Topology> topology;                 // For a chain; by default, all may follow all.

  // For the CRF, the MEMM and logistic regression. The others read only `threads` and `stop`.
  UnseenWeights unseen_weights = UnseenWeights::transitions;
  FitOptions fit;

  // For the HMM and naive Bayes: what is added to every count. 0 gives maximum likelihood, and more
  // the MAP estimate under a Dirichlet prior.
  double smoothing = 0.1;

  // Held-out data, with labels. Their scores go to `on_dev` after each iteration.
  const Corpus* dev = nullptr;
  std::function<void(const FitProgress&, const Evaluation&)> on_dev;

  // Throws if a setting is out of range, or does not suit the model.
  void check() const;
};

struct TrainResult {
  SequenceModel model;
  FitSummary summary;  // Counting takes no iterations, and its objective is -log p(input, labels).
};

// Move the corpus in if it is not needed afterwards; its memory is then free for training.
[[nodiscard]] TrainResult train_model(Corpus corpus, const TrainOptions& options = {});

}  // namespace sepset
