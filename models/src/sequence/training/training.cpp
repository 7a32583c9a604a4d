#include "sepset/models/sequence/training.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "training/counting.hpp"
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

// A model without edges has no use for their attributes, and an HMM cannot generate them.
void drop_edge_attributes(SequenceModel::Parts& parts, Observations& observations) {
  if (parts.kind == ModelKind::hmm && observations.edges.count > 0) {
    throw Error(
        "an HMM's transitions cannot depend on the input. Remove the template's B lines but the "
        "plain B, or train a memm or a crf.");
  }
  observations.edges = {};
  for (auto& family : parts.featurizer.edges.families) family.bodies = {};
}

}  // namespace

void TrainOptions::check() const {
  fit.check();
  if (const bool in_range = smoothing >= 1e-12 && smoothing <= 1e12; !in_range && smoothing != 0)
    throw Error(fmt::format("smoothing is {}, but must be 0, or from 1e-12 to 1e12.", smoothing));
  if (topology && !is_chain(model)) {
    throw Error(fmt::format("{} has no transitions for a topology to limit; crf, memm and hmm do.",
                            name_of(model)));
  }
}

TrainResult train_model(Corpus corpus, const TrainOptions& options) {
  options.check();
  if (corpus.labels.empty()) throw Error("there are no labelled tokens to learn from.");
  drop_empty_sequences(corpus);
  const ThreadPool pool(options.fit.threads);

  SequenceModel::Parts parts{
      .kind = options.model,
      .labels = corpus.labels.values,
      .scheme = SpanLabels(corpus.labels.values).recognise(corpus.labels.ids, corpus.starts),
      .layout = corpus.layout,
      .featurizer = Featurizer(template_for(corpus, options.feature_template, options.model)),
      .training = {corpus.num_sequences(), corpus.num_tokens(), 0, options.fit.l1, options.fit.l2}};
  if (options.topology) parts.allowed = options.topology->resolve(corpus);
  parts.layout.spaces_in_cells = std::ranges::any_of(corpus.columns, [](const Column& column) {
    return std::ranges::count(column.values.text(), ' ') > 0;
  });
  Observations observations = parts.featurizer.learn(corpus, pool);
  if (!is_chain(parts.kind) || is_generative(parts.kind)) drop_edge_attributes(parts, observations);
  const Labelling labelling{parts.labels.size(), std::move(corpus.labels.ids),
                            std::move(corpus.importance)};
  corpus = {};
  throw_if_cancelled(options.fit.stop);
  const auto train = is_generative(parts.kind) ? train_generative : train_log_linear;
  return train(std::move(parts), std::move(observations), labelling, options, pool);
}

}  // namespace sepset
