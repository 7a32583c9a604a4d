#pragma once

#include <functional>
#include <map>
#include <optional>

#include "sepset/learning/attribute_features.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/models/sequence/evaluation.hpp"
#include "sepset/models/sequence/model.hpp"
#include "sepset/models/sequence/topology.hpp"
#include "sepset/models/sequence/training_aids.hpp"

namespace sepset {

struct TrainOptions {
  ModelKind model = ModelKind::crf;
  std::optional<FeatureTemplate> feature_template;  // By default, the built-in features.
  std::optional<Topology> topology;                 // For a chain; by default, all may follow all.
  double min_count = 0;  // Features that are seen less often are left out.
  // The model takes a label to be so many times as frequent as the data show. By default 1.
  std::map<std::string, double> class_weights;

  // For the CRF, the MEMM and logistic regression. The others read only `threads` and `stop`.
  UnseenWeights unseen_weights = UnseenWeights::transitions;
  FitOptions fit;
  VectorFeatures vectors;
  // A model of the same kind to continue from. Its template, vectors and labels are kept, and the
  // penalty is on the change of its weights.
  const SequenceModel* base = nullptr;
  PenaltySearch search;
  CheckpointOptions checkpoint;

  // For the HMM and naive Bayes: what is added to every count. 0 gives maximum likelihood, and more
  // the MAP estimate under a Dirichlet prior.
  double smoothing = 0.1;

  // Held-out data, with labels. Their scores go to `on_dev` after each iteration.
  const Corpus* dev = nullptr;
  std::function<void(const FitProgress&, const Evaluation&)> on_dev;
  // Stops when their held-out score has not risen for so many iterations, and keeps the weights of
  // the best. 0: never.
  std::size_t patience = 0;

  StructureOptions structure;  // Of a CRF.

  // The perceptron and its kin, named as the algorithm or as the loss.
  [[nodiscard]] bool learns_from_mistakes() const;
  // Throws if a setting is out of range, or does not suit the model.
  void check() const;
  // For read_corpus(), to read the training data, and then the dev data.
  [[nodiscard]] CorpusNeeds needs() const;
  [[nodiscard]] CorpusNeeds dev_needs(const Corpus& training) const;
};

// The examples of a structure that is a general CRF.
struct GraphCounts {
  std::size_t all = 0;
  std::size_t exact = 0;      // On which inference was exact.
  std::size_t unsettled = 0;  // On which the messages had not converged in the end.
  GraphLoss loss{};           // The one asked for, or that which `automatic` settled on.
};

struct TrainResult {
  SequenceModel model;
  FitSummary summary;  // Counting takes no iterations, and its objective is -log p(input, labels).
  std::vector<PenaltyTrial> trials;      // Of cross-validation. The model's record has the choice.
  std::size_t best_iteration = 0;        // With a `patience`, the one that the model is from.
  std::optional<Evaluation> dev_scores;  // The model's, if there are dev data.
  GraphCounts graphs;
};

// Move the corpus in if it is not needed afterwards; its memory is then free for training.
[[nodiscard]] TrainResult train_model(Corpus corpus, const TrainOptions& options = {});

}  // namespace sepset
