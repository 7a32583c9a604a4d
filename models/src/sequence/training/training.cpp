#include "sepset/models/sequence/training.hpp"

#include <algorithm>

#include "training/log_linear.hpp"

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

}  // namespace

TrainResult train_model(Corpus corpus, const TrainOptions& options) {
  options.fit.check();
  if (corpus.labels.empty()) throw Error("there are no labelled tokens to learn from.");
  drop_empty_sequences(corpus);
  const ThreadPool pool(options.fit.threads);

  SequenceModel::Parts parts{
      .kind = options.model,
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
  return train_log_linear(std::move(parts), std::move(observations), labelling, options, pool);
}

}  // namespace sepset
