#pragma once

#include <filesystem>
#include <functional>

#include "sepset/learning/objective.hpp"

// Options of train_model() for the models that an optimiser fits.
namespace sepset {

// A held-out score is the F1 of the spans if the labels mark spans, and otherwise the accuracy.
struct PenaltyTrial {
  Penalty penalty;
  double score = 0;  // Over all folds together.
  double error = 0;  // Its standard error, as if tokens or spans were independent.
};

// Chooses penalties by cross-validation. Those that are not chosen stay as FitOptions has them.
struct PenaltySearch {
  bool l1 = false;
  bool l2 = false;
  std::size_t folds = 5;
  std::function<void(std::size_t done, std::size_t total)> on_fold;  // From one thread at a time.

  [[nodiscard]] bool is_wanted() const { return l1 || l2; }
};

// Training saves its state in this file, and goes on from it if it is there. The file is replaced
// whole or not at all. Remove it once the model is safe.
struct CheckpointOptions {
  std::filesystem::path path;  // Empty: none.
  double seconds = 30;         // The least time from one to the next.
  std::function<void(std::size_t iterations)> on_resume;
};

}  // namespace sepset
