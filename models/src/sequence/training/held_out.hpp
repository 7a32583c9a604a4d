#pragma once

#include "sepset/models/sequence/evaluation.hpp"
#include "tagging/prediction.hpp"

namespace sepset {

// The best label of every token. A held-out sequence that cannot be well-formed must not end the
// training.
[[nodiscard]] inline Column predict_held_out(const SequenceModel& model, const Corpus& corpus,
                                             const Observations& observations,
                                             const ThreadPool& pool, const std::stop_token& stop) {
  return predict_observed(model, corpus, observations, pool, {.is_lenient = true, .stop = stop})
      .labels;
}

// What models are compared by: its f1() is that of the spans, or else the accuracy.
[[nodiscard]] inline const Tally& deciding_tally(const Evaluation& scores) {
  return scores.spans ? scores.spans->total : scores.tokens;
}

// Scores models that share a featurizer on the dev data.
class DevScorer {
 public:
  DevScorer(const Corpus& dev, const Featurizer& featurizer)
      : dev_(&dev), observations_(featurizer.observe(dev)) {}

  [[nodiscard]] Evaluation score(const SequenceModel& model, const ThreadPool& pool,
                                 const std::stop_token& stop) const {
    return evaluate(dev_->labels, predict_held_out(model, *dev_, observations_, pool, stop),
                    dev_->starts);
  }

 private:
  const Corpus* dev_;
  Observations observations_;
};

}  // namespace sepset
