#include "training/log_linear.hpp"

#include "model/pruning.hpp"
#include "sepset/models/sequence/tagger.hpp"

namespace sepset {
namespace {

// A held-out sequence that cannot be well-formed must not end the training.
Evaluation score_dev(const SequenceModel& model, const Corpus& dev, std::size_t threads) {
  try {
    return evaluate(dev.labels, predict(model, dev, {}, threads), dev.starts);
  } catch (const Impossible&) {
    return evaluate(dev.labels, predict(model, dev, {.well_formed_spans = false}, threads),
                    dev.starts);
  }
}

}  // namespace

TrainResult train_log_linear(SequenceModel::Parts parts, Observations observations,
                             const Labelling& labelling, const TrainOptions& options,
                             const ThreadPool& pool) {
  const AttributeFeatures features(
      observations, labelling,
      {options.unseen_weights, parts.featurizer.feature_template.has_transitions()});
  const ChainProblem problem(features.compile(observations, pool), observations.starts, labelling);
  observations = {};
  release_free_memory();
  parts.training.weights = features.size();

  FitOptions fit_options = options.fit;
  if (options.dev != nullptr && options.on_dev) {
    fit_options.on_progress = [&](const FitProgress& progress) {
      if (options.fit.on_progress) options.fit.on_progress(progress);
      SequenceModel::Parts so_far = parts;
      so_far.weights = features.unpack(progress.weights());
      options.on_dev(progress,
                     score_dev(SequenceModel(std::move(so_far)), *options.dev, pool.size()));
    };
  }
  const FitResult result = fit(problem, fit_options);

  parts.weights = features.unpack(result.weights);
  parts.training.objective = result.objective;
  prune_attributes(parts.featurizer, parts.weights);
  return {SequenceModel(std::move(parts)), static_cast<const FitSummary&>(result)};
}

}  // namespace sepset
