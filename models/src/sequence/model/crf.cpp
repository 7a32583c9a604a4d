#include "sepset/models/sequence/crf.hpp"

#include <algorithm>

#include "model/pruning.hpp"
#include "sepset/models/sequence/tagger.hpp"

namespace sepset {
namespace {

// An empty sequence says nothing, so its start is dropped; the positions stay as they are.
void drop_empty_sequences(Corpus& corpus) {
  std::size_t kept = 0;
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    if (corpus.starts[s + 1] == corpus.starts[kept]) continue;
    corpus.importance[kept] = corpus.importance[s];
    corpus.starts[++kept] = corpus.starts[s + 1];
  }
  corpus.starts.resize(kept + 1);
  corpus.importance.resize(kept);
}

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

CrfResult train_crf(Corpus corpus, const CrfOptions& options) {
  options.fit.check();
  if (corpus.labels.empty()) throw Error("there are no labelled tokens to learn from.");
  drop_empty_sequences(corpus);
  const ThreadPool pool(options.fit.threads);

  SequenceModel::Parts parts{
      .labels = corpus.labels.values,
      .scheme = SpanLabels(corpus.labels.values).recognise(corpus.labels.ids, corpus.starts),
      .layout = corpus.layout,
      .featurizer = Featurizer(template_for(corpus, options.feature_template)),
      .training = {corpus.num_sequences(), corpus.num_tokens(), 0, options.fit.l1, options.fit.l2}};
  parts.layout.spaces_in_cells = std::ranges::any_of(corpus.columns, [](const Column& column) {
    return std::ranges::count(column.values.text(), ' ') > 0;
  });
  Observations observations = parts.featurizer.learn(corpus, pool);
  const Labelling labelling{parts.labels.size(), std::move(corpus.labels.ids),
                            std::move(corpus.importance)};
  corpus = {};
  throw_if_cancelled(options.fit.stop);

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
