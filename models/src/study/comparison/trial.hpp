#pragma once

#include <array>

#include "sepset/models/study/bootstrap.hpp"
#include "sepset/models/study/comparison.hpp"

namespace sepset {

// Tokens, by the probability that the model gave to the label that it chose.
struct ConfidenceBin {
  double tokens = 0;
  double correct = 0;
  double confidence = 0;  // Summed.
};
using Calibration = std::array<ConfidenceBin, 10>;

enum class Measure {
  accuracy,
  sentence_accuracy,
  unknown_accuracy,
  precision,
  recall,
  f1,
  log_loss
};
inline constexpr std::size_t num_measures = 7;

// What a contender made of the test sentences, or in cross-validation of all.
struct Answers {
  Column labels;
  std::array<Shares, num_measures> shares;
  Calibration calibration;

  Shares& operator[](Measure measure) { return shares[static_cast<std::size_t>(measure)]; }
  const Shares& operator[](Measure measure) const {
    return shares[static_cast<std::size_t>(measure)];
  }
  // Makes room for every sentence, with the gold labels' numbers.
  void prepare(const Corpus& test);
};

// The first column that was read, or null.
[[nodiscard]] const Column* words_of(const Corpus& corpus);

struct Split {
  const Corpus& training;
  const Corpus& test;
};

// One model, trained once and tried once, on one thread.
struct Trial {
  Answers answers;
  std::size_t training_tokens = 0;
  double training_seconds = 0;
  double tagging_seconds = 0;
  std::size_t weights = 0;
  std::size_t bytes = 0;
  bool converged = false;
};

// A model of a part of a corpus, which knows nothing of the labels that the part lacks.
[[nodiscard]] TrainResult train_on(Corpus part, const TrainOptions& options);

[[nodiscard]] Trial run_trial(const Split& split, const TrainOptions& options);

// The setting that regularises this kind of model.
struct Regulariser {
  std::string_view name;
  double* value;
};
[[nodiscard]] Regulariser regulariser_of(TrainOptions& options);

// Sets it to what scores best on held-out parts of the data.
void tune(const Corpus& training, TrainOptions& options);

}  // namespace sepset
