#pragma once

#include "training/training_data.hpp"

namespace sepset {

// Fits the weights of a CRF, a MEMM or a logistic regression.
[[nodiscard]] TrainResult train_log_linear(TrainingPlan plan, LabelledData data,
                                           const ThreadPool& pool);

}  // namespace sepset
