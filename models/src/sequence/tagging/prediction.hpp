#pragma once

#include "sepset/models/sequence/tagger.hpp"

namespace sepset {

struct PredictionOptions {
  bool well_formed_spans = true;
  bool is_lenient = false;  // A sequence that cannot be well-formed gets ill-formed spans.
  std::stop_token stop;
};

// predict(), for a corpus whose attributes are numbered already.
[[nodiscard]] Prediction predict_observed(const SequenceModel& model, const Corpus& corpus,
                                          const Observations& observations, const ThreadPool& pool,
                                          const PredictionOptions& options);

}  // namespace sepset
