#pragma once

#include <utility>

#include "structures/graphs/graph_design.hpp"
#include "structures/structure_rules.hpp"

// The structures that are general CRFs. Each only says which tables it has and which tokens they
// join; training and tagging are the same for all.
namespace sepset {

// Sequences whose labels depend on each other. Its variables are their tokens, in order, and then
// the same again for a second layer.
struct TextGraph {
  // A factor, whose table is one of the design's.
  struct Link {
    std::size_t table;
    Variable from;  // Not read if the table is of single labels.
    Variable to;
    std::size_t token = 0;  // In the corpus. A transition takes its edge attributes.
  };

  std::vector<std::size_t> sequences;
  std::size_t num_tokens = 0;
  std::vector<Link> links;

  // Returns the variable of its first token.
  Variable add_sequence(const Corpus& corpus, std::size_t sequence) {
    sequences.push_back(sequence);
    const std::size_t length = corpus.starts[sequence + 1] - corpus.starts[sequence];
    return static_cast<Variable>(std::exchange(num_tokens, num_tokens + length));
  }

  // Calls visit(variable, token in the corpus, sequence) for each token of a layer.
  void for_each_token(const Corpus& corpus, std::size_t layer, auto visit) const {
    auto variable = static_cast<Variable>(layer * num_tokens);
    for (const std::size_t s : sequences) {
      for (std::size_t t = corpus.starts[s]; t < corpus.starts[s + 1]; ++t) visit(variable++, t, s);
    }
  }

  // Once it has all its sequences: joins each token of a layer to the one before.
  void add_chains(const Corpus& corpus, std::size_t layer) {
    for_each_token(corpus, layer, [&](Variable v, std::size_t token, std::size_t sequence) {
      if (token > corpus.starts[sequence]) links.push_back({layer, v - 1, v, token});
    });
  }
};

// A sequence, or for some structures a document.
struct Passage {
  const Corpus& corpus;
  std::size_t first;
  std::size_t end;
  const StructureOptions& settings;
  std::span<const double> importance;  // Of the corpus's sequences, in training alone.
};

struct GraphRules {
  void (*add_tables)(GraphDesign& design);
  // Each sequence is in one graph, with others of the same importance.
  std::vector<TextGraph> (*link)(const Passage& passage);
  bool has_chains;  // Otherwise its graphs are forests.

  [[nodiscard]] GraphDesign design(const SequenceModel::Parts& parts) const {
    GraphDesign made(parts.labels, parts.second_labels, parts.featurizer, parts.allowed);
    add_tables(made);
    return made;
  }
  [[nodiscard]] GraphDesign design(const SequenceModel& model) const {
    GraphDesign made(model.labels(), model.second_labels(), model.featurizer(), model.allowed());
    add_tables(made);
    return made;
  }
};

[[nodiscard]] StructureProblem graph_problem(const GraphRules& rules, const TrainingPlan& plan,
                                             LabelledData& data);
[[nodiscard]] std::unique_ptr<Decoder> graph_decoder(const GraphRules& rules,
                                                     const SequenceModel& model,
                                                     const TagOptions& options);
[[nodiscard]] Neighbours graph_neighbours(const GraphRules& rules, const SequenceModel& model,
                                          const TaggedPassage& tagged);

// Completes a structure's rules with what all graphs share.
template <const GraphRules& graphs>
StructureRules on_graphs(StructureRules rules) {
  rules.can.other_losses = rules.can.edge_attributes = true;
  rules.can.label_sets = rules.can.explanations = rules.can.continuation = true;
  rules.can.class_weights = !rules.reads_second_label;
  rules.can.topology = rules.can.nbest = rules.can.spans = graphs.has_chains;
  rules.make_problem = [](const TrainingPlan& plan, LabelledData& data,
                          const ThreadPool& /*pool*/) { return graph_problem(graphs, plan, data); };
  rules.make_decoder = [](const SequenceModel& model, const TagOptions& options) {
    return graph_decoder(graphs, model, options);
  };
  rules.neighbours = [](const SequenceModel& model, const TaggedPassage& tagged) {
    return graph_neighbours(graphs, model, tagged);
  };
  rules.fits = [](const SequenceModel& model) { return graphs.design(model).fits(model); };
  return rules;
}

}  // namespace sepset
