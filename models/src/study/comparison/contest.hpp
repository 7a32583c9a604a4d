#pragma once

#include "comparison/trial.hpp"

namespace sepset {

// The data as one contender reads them. All contenders' have the same sentences and labels.
struct ContestData {
  const Corpus* training;
  const Corpus* test;  // Null for cross-validation.

  [[nodiscard]] const Corpus& scored() const { return test != nullptr ? *test : *training; }
};

// How one contender did, over all folds.
struct Outcome {
  std::string error;
  std::vector<Trial> sizes;  // With all the training data, and then ever less.
  std::string_view regulariser;
  double regularisation = 0;  // The median of the folds' choices.
  double tuning_seconds = 0;
};

[[nodiscard]] std::vector<Outcome> hold_contest(std::span<const ContestData> data,
                                                const ComparisonOptions& options,
                                                const StudyRun& run);

// Without the title and the settings.
[[nodiscard]] Report describe_contest(const Corpus& scored, std::span<const Outcome> outcomes,
                                      const ComparisonOptions& options, const StudyRun& run);

// Short sentences on which the contenders differ most.
[[nodiscard]] std::vector<LabelledSentence> find_disagreements(const Corpus& scored,
                                                               std::span<const Outcome> outcomes,
                                                               const ComparisonOptions& options);

}  // namespace sepset
