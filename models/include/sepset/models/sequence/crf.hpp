#pragma once

#include <functional>
#include <optional>

#include "sepset/learning/attribute_features.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/models/sequence/evaluation.hpp"
#include "sepset/models/sequence/model.hpp"

// The linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001): a chain,
// normalised per sequence, fitted by an optimiser.
namespace sepset {

struct CrfOptions {
  std::optional<FeatureTemplate> feature_template;  // By default, the built-in features.
  UnseenWeights unseen_weights = UnseenWeights::transitions;
  FitOptions fit;

  // Held-out data, with labels. Their scores go to `on_dev` after each iteration.
  const Corpus* dev = nullptr;
  std::function<void(const FitProgress&, const Evaluation&)> on_dev;
};

struct CrfResult {
  SequenceModel model;
  FitSummary summary;
};

// Move the corpus in if it is not needed afterwards; its memory is then free for training.
[[nodiscard]] CrfResult train_crf(Corpus corpus, const CrfOptions& options = {});

}  // namespace sepset
