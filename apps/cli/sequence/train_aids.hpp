#pragma once

#include "commands.hpp"
#include "progress.hpp"

// The parts of `train` that docs/training-recipes.md describes.
namespace sepset::cli {

// Loads the vectors, and has cross-validation and checkpoints report to `progress`.
void prepare_aids(const Train& train, const Common& common, TrainOptions& options,
                  Progress& progress);

// Says how much of the corpus has label sets, weights and vectors, so that none acts unseen.
void describe_aids(const Corpus& corpus, const TrainOptions& options, Progress& progress);

// Lines on the choice of penalties and of the best iteration, if any.
[[nodiscard]] std::string choices_as_text(const TrainResult& result);

}  // namespace sepset::cli
