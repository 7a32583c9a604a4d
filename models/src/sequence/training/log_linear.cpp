#include "training/log_linear.hpp"

#include "model/pruning.hpp"
#include "sepset/learning/softmax_problem.hpp"
#include "training/held_out.hpp"

namespace sepset {
namespace {

// The CRF is normalised per sequence. The MEMM is normalised per token, given the right label
// before it, and so is logistic regression, which has no transitions.
std::unique_ptr<Problem> make_problem(const SequenceModel::Parts& parts,
                                      const AttributeFeatures& features,
                                      const Observations& observations, const Labelling& labelling,
                                      const ThreadPool& pool) {
  const std::vector<std::size_t>& starts = observations.starts;
  if (parts.kind == ModelKind::crf) {
    return std::make_unique<ChainProblem>(features.compile(observations, pool), starts, labelling,
                                          parts.allowed);
  }
  return std::make_unique<SoftmaxProblem>(
      features.compile(observations, pool, labelling.previous_labels(starts)), starts, labelling,
      parts.allowed);
}

}  // namespace

TrainResult train_log_linear(SequenceModel::Parts parts, Observations observations,
                             const Labelling& labelling, const TrainOptions& options,
                             const ThreadPool& pool) {
  const AttributeFeatures features(
      observations, labelling,
      {options.unseen_weights, parts.has_transitions(), parts.kind != ModelKind::crf});
  const auto problem = make_problem(parts, features, observations, labelling, pool);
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
  const FitResult result = fit(*problem, fit_options);

  parts.weights = features.unpack(result.weights);
  parts.training.objective = result.objective;
  prune_attributes(parts.featurizer, parts.weights);
  return {SequenceModel(std::move(parts)), static_cast<const FitSummary&>(result)};
}

}  // namespace sepset
