#pragma once

#include "sepset/inference/graph_structure.hpp"
#include "structures/graphs/text_graph.hpp"

namespace sepset {

// Turns a model's weights and some observations into log-potentials, reusing its memory.
class GraphScorer {
 public:
  // The model must outlive it.
  GraphScorer(const GraphRules& rules, const SequenceModel& model, const TagOptions& options);

  [[nodiscard]] const GraphDesign& design() const { return design_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  // In rows of stride(), without what edge attributes add.
  [[nodiscard]] std::span<const float> table(std::size_t index) const { return tables_[index]; }

  // A sequence's layer on its own, with `messages`, in rows of stride(), added to its state scores.
  // The view is valid until the next call.
  [[nodiscard]] BasicChain<float> chain(const Observations& observations, std::size_t sequence,
                                        std::size_t layer, const float* messages = nullptr);

  // Factor f is the f-th link of two variables. One that is no transition has a copy of its table
  // to itself, and so has marginals of its own.
  [[nodiscard]] GraphShape score(const Observations& observations, const TextGraph& graph,
                                 Buffer<float>& potentials);

 private:
  struct Layer {
    ChainScorer scorer;
    AllowedTransitions allowed;
  };

  // Whether all links with this table can use one copy.
  [[nodiscard]] bool is_shared(std::size_t index) const;
  void add_edge_attributes(const Observations& observations, const TextGraph::Link& link,
                           float* table) const;

  const SequenceModel* model_;
  GraphDesign design_;
  std::size_t stride_;
  std::vector<Layer> layers_;
  std::vector<std::vector<float>> tables_;
};

}  // namespace sepset
