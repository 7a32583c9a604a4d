#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "sepset/learning/fit.hpp"
#include "sepset/models/sequence/corpus_reader.hpp"
#include "sepset/models/study/report.hpp"
#include "sepset/models/study/study_run.hpp"

// docs/experiments.md describes each. The first, second and fourth follow Lafferty, McCallum and
// Pereira (2001).
namespace sepset {

struct LabelBiasOptions {
  std::vector<double> rib_shares = {0.5, 0.75};  // Of the words; the rest are "rob".
  double noise = 1.0 / 32;                       // The probability of each of three wrong letters.
  std::size_t training_words = 2000;
  std::size_t test_words = 500;
  std::size_t runs = 20;
};
[[nodiscard]] Report label_bias_experiment(const LabelBiasOptions& options = {},
                                           const StudyRun& run = {});

struct MixedOrderOptions {
  std::vector<double> alphas = {0, 0.25, 0.5, 0.75, 1};  // The weight of the second order.
  std::size_t labels = 5;
  std::size_t symbols = 26;
  std::size_t sequences = 1000;  // For training, and as many for the test.
  std::size_t length = 25;
  std::size_t sources = 10;
};
[[nodiscard]] Report mixed_order_experiment(const MixedOrderOptions& options = {},
                                            const StudyRun& run = {});

struct CasinoOptions {
  double to_loaded = 0.05;  // The probability of a change of die, after each roll.
  double to_fair = 0.1;
  double six = 0.5;         // With the loaded die.
  std::size_t games = 100;  // For training, and as many for the test.
  std::size_t rolls = 300;
};
[[nodiscard]] Report casino_experiment(const CasinoOptions& options = {}, const StudyRun& run = {});

struct PosOptions {
  std::filesystem::path training;
  std::filesystem::path test;  // If it is empty, half of the training file is the test.
  ReadOptions read;
  std::size_t max_sentences = 0;  // To train on, from all over the file. 0: all.
  double l2 = 0.1;
  double tolerance = 1e-3;
};
[[nodiscard]] Report pos_experiment(const PosOptions& options, const StudyRun& run = {});

struct OptimisersOptions {
  std::filesystem::path data;  // If it is empty, they are drawn from a source of mixed order.
  std::filesystem::path template_file;
  ReadOptions read;
  std::vector<Algorithm> algorithms = {Algorithm::gis,   Algorithm::iis,     Algorithm::gd,
                                       Algorithm::sgd,   Algorithm::adagrad, Algorithm::newton,
                                       Algorithm::lbfgs, Algorithm::dual};
  double l1 = 0;
  double l2 = 1;
  double tolerance = 1e-6;
  double time_limit = 3;  // For each, in seconds.
};
[[nodiscard]] Report optimisers_experiment(const OptimisersOptions& options = {},
                                           const StudyRun& run = {});

}  // namespace sepset
