#pragma once

#include <optional>

#include "sepset/learning/graph/weights.hpp"
#include "training/training_data.hpp"

namespace sepset {

// The kinds of factor of a structure that is a general CRF, and where a model keeps their weights.
//
// A layer is a label for every token: first the model's labels, then any second ones. A set of
// weights is the model's ChainWeights or, from 1 on, one of its groups. Set k has the state
// features of layer k, and its transitions are table k.
class GraphDesign {
 public:
  // How an explanation words a factor's other label: that of its first variable, and of its second.
  struct Wording {
    std::string_view from = "after";
    std::string_view to = "before";
  };

  // Scores of the labels of two tokens, or of one.
  struct Table {
    std::size_t set = 0;
    std::optional<std::size_t> from;  // The layers.
    std::size_t to = 0;
    bool is_transitions = false;  // Then the template's B lines apply to it.
    Wording wording;

    // Within a layer, a table's rows are the set's transitions, and otherwise its state features.
    [[nodiscard]] std::size_t num_rows(const ChainWeights& weights) const {
      return from == to ? weights.num_labels : weights.num_state_attributes;
    }
    [[nodiscard]] std::size_t row(const ChainWeights& weights, Label label) const {
      return from == to ? ChainWeights::transition_row(label) : weights.state_row(label);
    }
  };

  // The arguments must outlive it. A topology limits the chain of the first layer.
  GraphDesign(const StringTable& labels, const StringTable& second_labels,
              const Featurizer& featurizer, const AllowedTransitions& topology);

  void word_transitions(Wording wording) { tables_[0].wording = wording; }

  // Each adds a table, and a group of this name for it.
  void add_transitions(std::string name, Wording wording);
  void add_pairs(std::string name, Wording wording);
  void add_pairs_across_layers(std::string name, Wording wording);
  void add_single_labels(std::string name, std::string_view attribute);

  [[nodiscard]] std::size_t num_layers() const { return layers_.size(); }
  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }
  [[nodiscard]] bool has_edge_attributes(const Table& table) const {
    return table.is_transitions && featurizer_->edges.size() > 0;
  }
  [[nodiscard]] bool fits(const SequenceModel& model) const;

  // Its groups of factors are the layers' state features, and then the tables. With a topology two
  // more follow, without weights, for the first token of a sequence and for the last.
  [[nodiscard]] GraphSchema schema() const;
  [[nodiscard]] bool has_topology() const { return !topology_->allows_all(); }
  [[nodiscard]] LearntWeights unpack(const GraphWeights& weights) const;
  // The groups may have only the first of the labels.
  [[nodiscard]] GraphWeights pack(const LearntWeights& weights) const;

 private:
  // Without attributes of its own, it has the featurizer's.
  void add_group(std::string name, std::size_t layer, std::optional<StringTable> attributes);
  // Calls visit(set, its row or none) for each row of the schema's weights, in order.
  void for_each_row(const LearntWeights& weights, auto visit) const;

  std::vector<const StringTable*> layers_;
  const Featurizer* featurizer_;
  const AllowedTransitions* topology_;
  std::vector<Table> tables_;
  LearntWeights blank_;  // Has no rows yet.
};

[[nodiscard]] inline const ChainWeights& weights_of(const SequenceModel& model, std::size_t set) {
  return set == 0 ? model.weights() : model.groups()[set - 1].weights;
}

}  // namespace sepset
