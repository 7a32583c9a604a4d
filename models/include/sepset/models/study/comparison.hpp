#pragma once

#include <filesystem>
#include <optional>

#include "sepset/models/sequence/corpus_reader.hpp"
#include "sepset/models/sequence/training.hpp"
#include "sepset/models/study/report.hpp"
#include "sepset/models/study/study_run.hpp"

namespace sepset {

struct Contender {
  std::string name;
  TrainOptions options;  // But for the threads, the seed and the stop token.
  // Chooses its l2, smoothing or aggressiveness on held-out training data.
  bool tuned = true;
};

// Naive Bayes, logistic regression, the HMM, the MEMM and the CRF.
[[nodiscard]] std::vector<Contender> five_models(const TrainOptions& shared = {});

struct ComparisonOptions {
  std::vector<Contender> contenders = five_models();
  std::size_t folds = 5;  // Without test data.
  std::size_t resamples = 2000;
  std::size_t curve_points = 0;   // Also trains on a half, a quarter, ...: so many sizes more.
  std::size_t disagreements = 5;  // How many sentences to show.
};

// Trains and scores each contender; docs/comparison.md lists the keys of its row. One that fails
// gets a row with an `error`, unless all do. Only the times depend on the number of threads.
//
// With no test data it cross-validates.
[[nodiscard]] Report compare_models(const Corpus& training, const Corpus* test,
                                    const ComparisonOptions& options = {},
                                    const StudyRun& run = {});

// The same on files, of which each contender reads the columns that it needs.
[[nodiscard]] Report compare_models(const std::filesystem::path& training,
                                    const std::optional<std::filesystem::path>& test,
                                    const ReadOptions& read = {},
                                    const ComparisonOptions& options = {},
                                    const StudyRun& run = {});

}  // namespace sepset
