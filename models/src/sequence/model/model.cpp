#include "sepset/models/sequence/model.hpp"

#include <algorithm>
#include <array>

namespace sepset {

std::string_view name_of(ModelKind kind) {
  constexpr std::array names = {"crf", "memm", "hmm", "logistic", "naive-bayes"};
  return names.at(static_cast<std::size_t>(kind));
}

SequenceModel::SequenceModel(Parts parts) : parts_(std::move(parts)) {
  const ChainWeights& weights = parts_.weights;
  const auto is_input = [&](std::size_t column) {
    return column < layout().num_columns && column != layout().label_column;
  };
  if (weights.num_labels != labels().size() ||
      weights.num_state_attributes != featurizer().states.size() ||
      weights.num_edge_attributes != featurizer().edges.size() ||
      (!allowed().allows_all() && allowed().ends().size() != labels().size()) ||
      layout().label_column >= layout().num_columns ||
      !std::ranges::all_of(featurizer().columns(), is_input)) {
    throw Error("the labels, columns, attributes and weights of the model do not fit together.");
  }
  weights.check();
  featurizer().vectors.check();
  if (is_generative(kind())) {
    generative_ = std::make_shared<const GenerativeModel>(
        weights, label_counts(), featurizer().states, parts_.has_transitions(), allowed());
  }
}

CorpusNeeds SequenceModel::needs(bool with_labels) const {
  return {featurizer().columns(), layout(), with_labels};
}

}  // namespace sepset
