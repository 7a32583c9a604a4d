#pragma once

#include "sepset/models/sequence/evaluation.hpp"
#include "sepset/models/sequence/tagger.hpp"

namespace sepset {

// A held-out sequence that cannot be well-formed must not end the training.
inline Evaluation score_dev(const SequenceModel& model, const Corpus& dev, std::size_t threads) {
  try {
    return evaluate(dev.labels, predict(model, dev, {}, threads), dev.starts);
  } catch (const Impossible&) {
    return evaluate(dev.labels, predict(model, dev, {.well_formed_spans = false}, threads),
                    dev.starts);
  }
}

}  // namespace sepset
