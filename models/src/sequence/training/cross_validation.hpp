#pragma once

#include "training/checkpoint.hpp"

namespace sepset {

// Every penalty that was tried, in order, with its score. Folds that the checkpoint holds are not
// run again.
[[nodiscard]] std::vector<PenaltyTrial> cross_validate(const TrainingPlan& plan,
                                                       const LabelledData& data,
                                                       Checkpoint& checkpoint,
                                                       const ThreadPool& pool);

// The strongest that comes within half a standard error of the best score. A weaker one would train
// more slowly for a gain that may be chance.
[[nodiscard]] Penalty best_of(const std::vector<PenaltyTrial>& trials);

}  // namespace sepset
