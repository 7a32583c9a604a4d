#pragma once

#include <chrono>

#include "training/training_data.hpp"

namespace sepset {

// A held-out score as a fraction, which can be summed over folds. As in F1, each token or span
// counts twice.
struct Score {
  std::uint64_t earned = 0;
  std::uint64_t possible = 0;
};

// The iteration that has done best on the dev data.
struct BestSoFar {
  std::size_t iteration = 0;  // 0: none yet.
  double score = 0;
  Buffer<double> weights;
};

// How far a training run has come.
struct TrainingState {
  std::vector<std::vector<Score>> folds;  // Of cross-validation; empty for one that is yet to run.
  std::size_t iterations = 0;
  Buffer<double> weights;  // The optimiser's.
  BestSoFar best;
};

// That state, and the file that it is kept in, if any.
class Checkpoint {
 public:
  // Loads the file if it is there. Throws if it is damaged, or of other data or settings.
  Checkpoint(const TrainingPlan& plan, const LabelledData& data);

  [[nodiscard]] bool is_due() const;
  void save();

  TrainingState state;

 private:
  void load();

  const CheckpointOptions* options_;
  std::uint64_t data_hash_ = 0;
  std::string settings_;
  std::chrono::steady_clock::time_point saved_ = std::chrono::steady_clock::now();
};

}  // namespace sepset
