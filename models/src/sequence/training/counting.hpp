#pragma once

#include "training/training_data.hpp"

namespace sepset {

// Counts for an HMM or naive Bayes.
[[nodiscard]] TrainResult train_generative(TrainingPlan plan, LabelledData data,
                                           const ThreadPool& pool);

}  // namespace sepset
