#pragma once

#include "sepset/models/sequence/training.hpp"

namespace sepset {

// Fits the weights of a CRF, a MEMM or a logistic regression. `parts` has all else.
[[nodiscard]] TrainResult train_log_linear(SequenceModel::Parts parts, Observations observations,
                                           const Labelling& labelling, const TrainOptions& options,
                                           const ThreadPool& pool);

}  // namespace sepset
