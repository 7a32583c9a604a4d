#include "training/continuation.hpp"

#include "sepset/models/sequence/label_sets.hpp"

namespace sepset {
namespace {

// New labels follow the old ones, and each family's new attributes follow its old ones. So the old
// rows keep their order, and empty rows come between them.
ChainWeights renumbered(const ChainWeights& old, const Featurizer& before, const Featurizer& grown,
                        std::size_t num_labels) {
  const bool has_edges = old.num_edge_attributes == before.edges.size();
  ChainWeights weights{num_labels, grown.states.size(), has_edges ? grown.edges.size() : 0,
                       {0},        old.labels,          old.values};
  std::size_t row = 0;
  const auto add_rows = [&](std::size_t old_rows, std::size_t all_rows) {
    for (std::size_t k = 0; k < all_rows; ++k) {
      row += k < old_rows ? 1 : 0;
      weights.starts.push_back(old.starts[row]);
    }
  };
  add_rows(old.num_labels, num_labels);
  for (std::size_t f = 0; f < grown.states.families.size(); ++f) {
    add_rows(before.states.families[f].size(), grown.states.families[f].size());
  }
  for (std::size_t f = 0; has_edges && f < grown.edges.families.size(); ++f) {
    for (std::size_t a = 0; a < grown.edges.families[f].size(); ++a) {
      add_rows(a < before.edges.families[f].size() ? old.num_labels : 0, num_labels);
    }
  }
  return weights;
}

}  // namespace

LearntWeights renumbered_weights(const SequenceModel& model, const Featurizer& grown,
                                 std::size_t num_labels) {
  LearntWeights weights;
  weights.chain = renumbered(model.weights(), model.featurizer(), grown, num_labels);
  weights.groups = model.groups();
  for (WeightGroup& group : weights.groups) {
    if (group.attributes) continue;
    group.weights = renumbered(group.weights, model.featurizer(), grown, group.labels.size());
  }
  return weights;
}

SpanScheme continued_scheme(const SequenceModel& model, const StringTable& labels,
                            const Labelling& labelling, std::span<const std::size_t> starts) {
  const bool agrees = recognise_scheme(labels, labelling, starts) == model.scheme() ||
                      SpanLabels(labels).spans(labelling.labels).empty();
  return agrees ? model.scheme() : SpanScheme::none;
}

AllowedTransitions continued_topology(const SequenceModel& model, std::size_t num_labels) {
  if (model.allowed().allows_all()) return {};
  const auto is_new = [&](Label label) {
    return label >= model.labels().size() && label != AllowedTransitions::boundary;
  };
  return {num_labels, [&](Label from, Label to) {
            return is_new(from) || is_new(to) || model.allowed().allows(from, to);
          }};
}

}  // namespace sepset
