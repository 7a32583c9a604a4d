#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "sepset/graph/support/output_file.hpp"
#include "sepset/learning/graph/training.hpp"
#include "sepset/models/general/graph_corpus.hpp"
#include "sepset/models/sequence/evaluation.hpp"

namespace sepset {

// The names of what a GraphSchema numbers.
struct GraphVocabulary {
  StringTable kinds;
  std::vector<StringTable> labels;    // Of each kind.
  std::vector<StringTable> features;  // Of each group.
};

// A CRF on any graphs, with its names. Factors share weights if they have the same group name and
// their nodes the same kinds. Threads may share a model.
struct GraphModel {
  struct Training {
    std::size_t graphs = 0;
    std::size_t nodes = 0;
    std::size_t weights = 0;
    double l1 = 0;
    double l2 = 0;
    double objective = 0;
  };

  GraphVocabulary names;
  GraphWeights weights;
  GraphLoss loss = GraphLoss::automatic;
  Training training;

  // The corpus in the model's numbers, for a GraphPredictor. What has no weights is left out, and a
  // label that the model lacks is hidden. Throws on an unknown kind or group name.
  [[nodiscard]] GraphExamples encode(const GraphCorpus& corpus) const;

  void save(OutputFile& file) const;
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] static GraphModel load(const std::filesystem::path& path);
  [[nodiscard]] static bool is_saved_in(const std::filesystem::path& path);
};

struct GraphModelOptions : GraphTrainingOptions {
  const GraphCorpus* dev = nullptr;  // Scored after each iteration, if anything needs that.
  std::function<void(const FitProgress&, const Evaluation&)> on_dev;
  // Stop after so many iterations with no gain on `dev`, and keep the best weights. 0: never.
  std::size_t patience = 0;
};

struct GraphModelResult {
  GraphModel model;
  FitSummary summary;
  std::size_t exact_graphs = 0;      // On how many inference was exact.
  std::size_t unsettled_graphs = 0;  // On how many its messages had not converged in the end.
  std::optional<Evaluation> dev_scores;
  std::size_t best_iteration = 0;  // With patience.
};

// Faults in the corpus and the dev data are reported, by example, before training starts.
[[nodiscard]] GraphModelResult train_graph_model(const GraphCorpus& corpus,
                                                 const GraphModelOptions& options = {});

}  // namespace sepset
