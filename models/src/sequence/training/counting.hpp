#pragma once

#include "sepset/models/sequence/training.hpp"

namespace sepset {

// Counts for an HMM or naive Bayes. `parts` has all else.
[[nodiscard]] TrainResult train_generative(SequenceModel::Parts parts, Observations observations,
                                           const Labelling& labelling, const TrainOptions& options,
                                           const ThreadPool& pool);

}  // namespace sepset
