#include "sepset/models/sequence/model.hpp"

#include <algorithm>
#include <array>

#include "structures/structure_rules.hpp"

namespace sepset {
namespace {

bool fits(const WeightGroup& group, const Featurizer& featurizer) {
  const ChainWeights& weights = group.weights;
  const std::size_t states = group.attributes ? group.attributes->size() : featurizer.states.size();
  return weights.num_labels == group.labels.size() && weights.num_state_attributes == states &&
         (weights.num_edge_attributes == 0 ||
          (!group.attributes && weights.num_edge_attributes == featurizer.edges.size()));
}

}  // namespace

std::string_view name_of(ModelKind kind) {
  constexpr std::array names = {"crf", "memm", "hmm", "logistic", "naive-bayes"};
  return names.at(static_cast<std::size_t>(kind));
}

SequenceModel::SequenceModel(Parts parts) : parts_(std::move(parts)) {
  parts_.structure = resolved(parts_.structure);
  const StructureRules rules = rules_of(structure().kind);
  const ChainWeights& weights = parts_.weights;
  const auto is_input = [&](std::size_t column) {
    return column < layout().num_columns && !layout().is_label(column);
  };
  if (weights.num_labels != labels().size() ||
      weights.num_state_attributes != featurizer().states.size() ||
      weights.num_edge_attributes != featurizer().edges.size() ||
      (!allowed().allows_all() && allowed().ends().size() != labels().size()) ||
      layout().label_column >= layout().num_columns ||
      !std::ranges::all_of(featurizer().columns(), is_input) ||
      !std::ranges::all_of(groups(),
                           [&](const auto& group) { return fits(group, featurizer()); }) ||
      has_second_labels() != rules.reads_second_label ||
      has_second_labels() != layout().second_label_column.has_value() ||
      (kind() != ModelKind::crf && !rules.can.other_models) || !rules.fits(*this)) {
    throw Error("the labels, columns, attributes and weights of the model do not fit together.");
  }
  weights.check();
  for (const WeightGroup& group : groups()) group.weights.check();
  featurizer().vectors.check();
  if (is_generative(kind())) {
    generative_ = std::make_shared<const GenerativeModel>(
        weights, label_counts(), featurizer().states, parts_.has_transitions(), allowed());
  }
}

std::string_view SequenceModel::title() const {
  constexpr std::array titles = {"", "Maximum-entropy Markov model", "Hidden Markov model",
                                 "Logistic regression", "Naive Bayes"};
  if (kind() == ModelKind::crf) return rules_of(structure().kind).title;
  return titles.at(static_cast<std::size_t>(kind()));
}

std::size_t SequenceModel::num_active() const {
  std::size_t active = weights().num_active();
  for (const WeightGroup& group : groups()) active += group.weights.num_active();
  return active;
}

CorpusNeeds SequenceModel::needs(bool with_labels) const {
  return with_needs_of(structure(), {featurizer().columns(), layout(), with_labels});
}

Observations SequenceModel::observe(const Corpus& corpus) const {
  check_corpus(structure().kind, corpus, false);
  return featurizer().observe(corpus);
}

std::vector<std::size_t> SequenceModel::passages(const Corpus& corpus) const {
  return corpus.documents(structure().document_length);
}

}  // namespace sepset
