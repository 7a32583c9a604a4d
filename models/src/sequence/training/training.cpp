#include "sepset/models/sequence/training.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/strings.hpp"
#include "sepset/models/sequence/label_sets.hpp"
#include "structures/structure_rules.hpp"
#include "training/continuation.hpp"
#include "training/counting.hpp"
#include "training/held_out.hpp"
#include "training/log_linear.hpp"

namespace sepset {
namespace {

// An empty sequence says nothing, so its start is dropped; the positions stay as they are.
void drop_empty_sequences(Corpus& corpus) {
  std::size_t kept = 0;
  auto mark = corpus.document_marks.begin();
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    while (mark != corpus.document_marks.end() && *mark <= s) *mark++ = kept;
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

std::vector<double> class_weights_of(const TrainOptions& options, const StringTable& labels) {
  std::vector<double> weights(options.class_weights.empty() ? 0 : labels.size(), 1);
  for (const auto& [name, weight] : options.class_weights) {
    const Label label = labels.find(name);
    if (label == StringTable::missing) {
      throw Error(fmt::format("{} has a class weight, but is not a label.", in_quotes(name)));
    }
    weights[label] = weight;
  }
  return weights;
}

// Leaves the corpus with the model's labels and numbers.
Labelling learn_labels(Corpus& corpus, const TrainOptions& options, SequenceModel::Parts& parts) {
  const SequenceModel* const base = options.base;
  if (base != nullptr) parts.labels = base->labels();
  Labelling labelling = number_labels(corpus, parts.labels);
  if (labelling.is_partial() && parts.kind != ModelKind::crf && parts.kind != ModelKind::logistic) {
    throw Error(fmt::format(
        "{} needs the label of every token, but some have a set. crf and logistic take sets.",
        name_of(parts.kind)));
  }
  require_ability(parts.structure.kind, &Abilities::label_sets, labelling.is_partial(),
                  "learn from sets of labels");
  parts.scheme = recognise_scheme(parts.labels, labelling, corpus.starts);
  if (base != nullptr)
    parts.scheme = continued_scheme(*base, parts.labels, labelling, corpus.starts);
  if (!rules_of(parts.structure.kind).can.spans) parts.scheme = SpanScheme::none;

  if (options.topology && !labelling.is_partial()) {
    corpus.labels = {parts.labels, labelling.labels};
    parts.allowed = options.topology->resolve(corpus);
  } else {
    if (base != nullptr) parts.allowed = continued_topology(*base, parts.labels.size());
    if (options.topology) parts.allowed = options.topology->resolve(parts.labels);
    choose_allowed_members(labelling, corpus.starts, parts.allowed);
  }
  corpus.labels = {};
  return labelling;
}

// Leaves the corpus with the model's numbers for them.
void learn_second_labels(Corpus& corpus, const TrainOptions& options, SequenceModel::Parts& parts) {
  require_known_labels(corpus.second_labels.values, "a second column of labels");
  Column numbered{options.base != nullptr ? options.base->second_labels() : StringTable()};
  numbered.append(corpus.second_labels);
  corpus.second_labels = std::move(numbered);
  parts.second_labels = corpus.second_labels.values;
  parts.second_scheme =
      SpanLabels(parts.second_labels).recognise(corpus.second_labels.ids, corpus.starts);
  // A corpus that a program has made has no column for them.
  if (!parts.layout.second_label_column)
    parts.layout.second_label_column = parts.layout.num_columns++;
}

// Frees what training has no more use for.
Corpus what_structure_reads(Corpus corpus, Structure structure) {
  if (structure == Structure::chain) return {.starts = std::move(corpus.starts)};
  corpus.attributes = {};
  corpus.edge_attributes = {};
  return corpus;
}

Observations learn_attributes(const Corpus& corpus, const TrainOptions& options,
                              SequenceModel::Parts& parts, const ThreadPool& pool) {
  parts.layout = corpus.layout;
  parts.layout.spaces_in_cells = std::ranges::any_of(corpus.columns, [](const Column& column) {
    return std::ranges::count(column.values.text(), ' ') > 0;
  });
  if (options.base != nullptr) {
    parts.featurizer = options.base->featurizer();
    parts.layout.spaces_in_cells |= options.base->layout().spaces_in_cells;
  } else {
    parts.featurizer =
        Featurizer(template_for(corpus, options.feature_template, options.model), options.vectors);
  }
  Observations observations = parts.featurizer.learn(corpus, pool);
  if (!is_chain(parts.kind) || is_generative(parts.kind)) drop_edge_attributes(parts, observations);
  require_ability(parts.structure.kind, &Abilities::edge_attributes, observations.edges.count > 0,
                  "use the template's B lines, but for the plain B");
  return observations;
}

}  // namespace

CorpusNeeds TrainOptions::needs() const {
  if (base != nullptr) return base->needs(true);
  if (!feature_template) return with_needs_of(structure, {});
  return with_needs_of(structure, {Featurizer(*feature_template, vectors).columns()});
}

CorpusNeeds TrainOptions::dev_needs(const Corpus& training) const {
  if (base != nullptr) return needs();
  const Featurizer featurizer(template_for(training, feature_template, model), vectors);
  return with_needs_of(structure, {featurizer.columns(), training.layout});
}

TrainResult train_model(Corpus corpus, const TrainOptions& options) {
  options.check();
  if (corpus.labels.empty()) throw Error("there are no labelled tokens to learn from.");
  if (options.dev != nullptr) require_known_labels(options.dev->labels.values, "the dev data");
  const StructureOptions structure = resolved(options.structure);
  check_corpus(structure.kind, corpus, true);
  if (options.dev != nullptr) check_corpus(structure.kind, *options.dev, false);
  drop_empty_sequences(corpus);
  const ThreadPool pool(options.fit.threads);

  TrainingPlan plan{
      options,
      {.kind = options.model,
       .featurizer = Featurizer(),
       .training = {corpus.num_sequences(), corpus.num_tokens(), 0, options.fit.l1, options.fit.l2},
       .structure = structure}};
  SequenceModel::Parts& parts = plan.parts;
  LabelledData data;  // If an initialiser in braces threw, GCC 12 would destroy a member twice.
  data.labelling = learn_labels(corpus, options, parts);
  plan.class_weights = class_weights_of(options, parts.labels);
  data.observations = learn_attributes(corpus, options, parts, pool);
  if (rules_of(structure.kind).reads_second_label) learn_second_labels(corpus, options, parts);
  if (options.base != nullptr) {
    plan.base = renumbered_weights(*options.base, parts.featurizer, parts.labels.size());
  }
  data.corpus = what_structure_reads(std::move(corpus), structure.kind);
  throw_if_cancelled(options.fit.stop);
  const auto train = is_generative(parts.kind) ? train_generative : train_log_linear;
  TrainResult result = train(std::move(plan), std::move(data), pool);
  if (options.dev != nullptr) {
    const DevScorer dev(*options.dev, result.model.featurizer());
    result.dev_scores = dev.score(result.model, pool, options.fit.stop);
    if (is_generative(options.model) && options.on_dev)
      options.on_dev({.objective = result.summary.objective}, *result.dev_scores);
  }
  return result;
}

}  // namespace sepset
