#include <fmt/core.h>

#include "sepset/graph/support/strings.hpp"
#include "sepset/learning/graph/training.hpp"
#include "structures/graphs/text_graph.hpp"

namespace sepset {
namespace {

using Features = GraphExamples::Features;

// The general CRF sums over a label that is unknown, but has no sets of just some.
Path known_labels(const Labelling& labelling, Structure structure) {
  Path labels = labelling.labels;
  for (std::size_t t = 0; t < labels.size(); ++t) {
    const std::size_t possible = labelling.possible(t).size();
    if (possible == 1) continue;
    labels[t] = hidden_state;
    if (possible == labelling.num_labels) continue;
    throw Error(
        fmt::format("the structure {} takes {{?}} for an unknown label, but no set of some labels.",
                    name_of(structure)));
  }
  return labels;
}

// A corpus keeps no line numbers, so the first words show the place.
std::string name_of_graph(const Corpus& corpus, std::size_t sequence) {
  constexpr std::size_t most_words = 5;
  std::string name = fmt::format("the graph of sequence {}", sequence + 1);
  if (corpus.columns.empty() || corpus.columns[0].empty()) return name;
  const std::size_t first = corpus.starts[sequence];
  std::string words;
  for (std::size_t t = first; t < std::min(first + most_words, corpus.starts[sequence + 1]); ++t)
    words.append(t > first ? " " : "").append(corpus.columns[0][t]);
  return fmt::format("{}, which begins {}", name, in_quotes(words));
}

class ExampleBuilder {
 public:
  // Takes the state attributes, so that those of token t are Features{t}.
  ExampleBuilder(const GraphDesign& design, LabelledData& data, Structure structure)
      : design_(design),
        data_(data),
        labels_(known_labels(data.labelling, structure)),
        has_states_(data.observations.states.count > 0),
        examples_(has_states_ ? std::move(data.observations.states) : Attributes()) {}

  void add(const TextGraph& graph) {
    examples_.add_graph(name_of_graph(data_.corpus, graph.sequences[0]));
    states_.clear();
    for (KindId layer = 0; layer < design_.num_layers(); ++layer) {
      examples_.add_variables(layer, graph.num_tokens);
      const Path& labels = layer == 0 ? labels_ : data_.corpus.second_labels.ids;
      graph.for_each_token(data_.corpus, layer, [&](Variable v, std::size_t token, auto) {
        if (has_states_) examples_.add_factor(layer, {v}, static_cast<Features>(token));
        states_.push_back(labels[token]);
      });
    }
    for (const TextGraph::Link& link : graph.links) add_link(link);
    if (design_.has_topology()) add_ends(graph);
    examples_.add_labels(states_, data_.labelling.importance_of(graph.sequences[0]));
  }

  GraphExamples finish() && { return std::move(examples_); }

 private:
  void add_ends(const TextGraph& graph) {
    const auto first = static_cast<GroupId>(design_.num_layers() + design_.tables().size());
    const std::vector<std::size_t>& starts = data_.corpus.starts;
    graph.for_each_token(data_.corpus, 0, [&](Variable v, std::size_t token, std::size_t sequence) {
      if (token == starts[sequence]) examples_.add_factor(first, {v});
      if (token + 1 == starts[sequence + 1]) examples_.add_factor(first + 1, {v});
    });
  }

  void add_link(const TextGraph::Link& link) {
    const GraphDesign::Table& table = design_.tables()[link.table];
    const auto group = static_cast<GroupId>(design_.num_layers() + link.table);
    if (!table.from) return examples_.add_factor(group, {link.to});
    if (!design_.has_edge_attributes(table))
      return examples_.add_factor(group, {link.from, link.to});
    edges_.clear();
    data_.observations.edges.for_each(link.token,
                                      [&](auto id, float value) { edges_.push_back({id, value}); });
    examples_.add_factor(group, {link.from, link.to}, edges_);
  }

  const GraphDesign& design_;
  const LabelledData& data_;
  Path labels_;
  bool has_states_;
  GraphExamples examples_;
  std::vector<State> states_;
  std::vector<FeatureValue> edges_;
};

GraphExamples examples_of(const GraphRules& rules, const GraphDesign& design,
                          const TrainingPlan& plan, LabelledData& data) {
  const StructureOptions& settings = plan.parts.structure;
  ExampleBuilder builder(design, data, settings.kind);
  const std::vector<std::size_t> passages = data.corpus.documents(settings.document_length);
  for (std::size_t p = 0; p + 1 < passages.size(); ++p) {
    throw_if_cancelled(plan.options.fit.stop);
    const Passage passage{data.corpus, passages[p], passages[p + 1], settings,
                          data.labelling.importance};
    for (const TextGraph& graph : rules.link(passage)) builder.add(graph);
  }
  return std::move(builder).finish();
}

GraphTrainingOptions options_of(const TrainingPlan& plan, const GraphWeights* kept) {
  const TrainOptions& given = plan.options;
  GraphTrainingOptions options{.loss = plan.parts.structure.loss,
                               .fit = given.fit,
                               .unseen_weights = given.unseen_weights,
                               .min_count = given.min_count,
                               .kept = kept};
  if (given.fit.tolerance != FitOptions().tolerance) options.rough_tolerance = given.fit.tolerance;
  return options;
}

// What must live as long as the problem.
struct Learning {
  Learning(const GraphRules& rules, const TrainingPlan& plan, LabelledData& data)
      : design(rules.design(plan.parts)),
        examples(examples_of(rules, design, plan, data)),
        base(plan.base ? design.pack(*plan.base) : GraphWeights()),
        learner(design.schema(), examples, options_of(plan, plan.base ? &base : nullptr)) {}

  GraphDesign design;
  GraphExamples examples;
  GraphWeights base;
  GraphLearner learner;
};

}  // namespace

StructureProblem graph_problem(const GraphRules& rules, const TrainingPlan& plan,
                               LabelledData& data) {
  const auto learning = std::make_shared<Learning>(rules, plan, data);
  data.labelling.set_of.clear();  // The learner has dealt with unknown labels.
  StructureProblem made{learning->learner.take_problem(), learning->learner.num_weights()};
  if (plan.base) made.base = learning->learner.pack(learning->base);
  made.unpack = [learning](auto weights) {
    return learning->design.unpack(learning->learner.unpack(weights));
  };
  made.minimise = [learning](const Problem& adapted, const FitOptions& options, auto start) {
    return learning->learner.minimise(adapted, options, start);
  };
  made.count_graphs = [learning] {
    return GraphCounts{learning->examples.num_graphs(), learning->learner.exact_graphs(),
                       learning->learner.unsettled_graphs(), learning->learner.final_loss()};
  };
  return made;
}

}  // namespace sepset
