#include <cmath>

#include "graph_data.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/learning/graph/predictor.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// A sound example, and the start of a second one.
struct Fixture {
  Fixture() {
    for (const char* name : {"data.jsonl:1", "data.jsonl:2"}) {
      examples.add_graph(name);
      examples.add_variables(0, 2);
      examples.add_variable(1);
      examples.add_factor(0, {0, 1}, {{1, 0.5F}});
      if (examples.num_graphs() == 1) examples.add_labels({0, 1, 2});
    }
  }
  [[nodiscard]] std::string fault(const GraphTrainingOptions& options = {}) const {
    try {
      (void)train_graph_crf(schema, examples, options);
    } catch (const Error& error) {
      return error.what();
    }
    return "none";
  }

  GraphSchema schema{{2, 3}, {{.name = "edge", .kinds = {0, 0}, .num_features = 2}}};
  GraphExamples examples;
};

TEST_CASE_METHOD(Fixture, "A faulty factor is refused by the name of its example", "[graph-crf]") {
  std::string cause;
  SECTION("missing") {
    examples.add_factor(0, {0, 3}), cause = "names variable 3, but the graph has 3";
  }
  SECTION("repeated") { examples.add_factor(0, {1, 1}), cause = "names variable 1 twice"; }
  SECTION("arity") {
    examples.add_factor(0, {1}), cause = "1 variables, but the group's factors have 2";
  }
  SECTION("kind") {
    examples.add_factor(0, {0, 2}), cause = "of kind 1, where the group has kind 0";
  }
  SECTION("group") { examples.add_factor(4, {0, 1}), cause = "is of group 4"; }
  SECTION("feature") { examples.add_factor(0, {0, 1}, {{2, 1}}), cause = "has feature 2"; }
  SECTION("value") { examples.add_factor(0, {0, 1}, {{0, NAN}}), cause = "the value nan"; }
  SECTION("vector") {
    examples.add_factor(0, {0, 1}, GraphExamples::Features{9}), cause = "vector 9";
  }
  examples.add_labels({0, 0, 0});
  CHECK_THAT(fault(), Says("data.jsonl:2: factor 1") && Says(cause));
  const GraphWeights weights(schema);
  CHECK_THROWS_WITH(GraphPredictor(weights).best(examples, 1), fault());
}

TEST_CASE_METHOD(Fixture, "Faulty labels are refused by the name of their example", "[graph-crf]") {
  std::string cause;
  GraphTrainingOptions options;
  SECTION("none") { cause = "no labels"; }
  SECTION("count") { examples.add_labels({0, 1}), cause = "2 labels for 3 variables"; }
  SECTION("state") { examples.add_labels({0, 2, 2}), cause = "label 2, but only 2 states"; }
  SECTION("importance") { examples.add_labels({0, 1, 2}, -1), cause = "importance is -1"; }
  SECTION("forbidden") {
    schema.groups[0].forbidden_entries = {2};
    examples.add_labels({1, 1, 0});
    examples.add_labels({1, 0, 0});
    cause = "labelling 1: the labels of variables 0, 1 are forbidden";
  }
  SECTION("forbidden whatever is hidden") {
    schema.groups[0].forbidden_entries = {2, 3};
    examples.add_labels({1, hidden_state, 0});
    cause = "every labelling that agrees with the known labels is forbidden";
  }
  SECTION("hidden") {
    options.loss = GENERATE(GraphLoss::pseudo_likelihood, GraphLoss::piecewise);
    examples.add_labels({0, hidden_state, 0});
    cause = "variable 1 is hidden, but the loss " + std::string(name_of(options.loss));
  }
  CHECK_THAT(fault(options), Says("data.jsonl:2") && Says(cause));
}

TEST_CASE_METHOD(Fixture, "A graph that is too wide is refused, or approximated", "[graph-crf]") {
  examples.add_variables(0, 40);
  for (Variable v = 3; v < 43; ++v) {
    for (Variable u = 3; u < v; ++u) examples.add_factor(0, {u, v});
  }
  examples.add_labels(Assignment(43, 0));
  CHECK_THAT(fault({.loss = GraphLoss::exact}),
             Says("data.jsonl:2") && Says("width 39") && Says("bethe"));
  CHECK(GraphLearner(schema, examples).exact_graphs() == 1);
}

TEST_CASE("The automatic loss is not local where states are cut off", "[graph-crf]") {
  // Variables 0 and 1 must agree, and a clique beside them rules out the exact loss.
  constexpr Variable size = 40;
  const GraphSchema schema{{2},
                           {{.kinds = {0, 0}, .forbidden_entries = {1, 2}}, {.kinds = {0, 0}}}};
  GraphExamples examples;
  examples.add_graph();
  examples.add_variables(0, size);
  examples.add_factor(0, {0, 1});
  for (Variable v = 2; v < size; ++v) {
    for (Variable u = 2; u < v; ++u) examples.add_factor(1, {u, v});
  }
  Random random(1);
  for (int k = 0; k < 40; ++k) {
    Assignment labels(size, k < 4 ? 1 : 0);
    for (Variable v = 2; v < size; ++v) labels[v] = static_cast<State>(random.below(2));
    examples.add_labels(labels);
  }
  const auto result = train_graph_crf(schema, examples, {.fit = {.l2 = 0.01, .tolerance = 1e-6}});
  const auto marginals = GraphPredictor(result.weights, result.loss).marginals(examples, 0);
  CHECK(std::abs(marginals.variables[0][1] - 0.1) < 0.01);
}

TEST_CASE_METHOD(Fixture, "Faulty schemas and options are refused", "[graph-crf]") {
  examples.add_labels({0, 0, 0});
  CHECK(fault() == "none");
  CHECK_THAT(fault({.loss = GraphLoss::bethe, .fit = {.algorithm = Algorithm::pa}}),
             Says("pa does not suit the loss bethe"));
  CHECK_THAT(fault({.loss = GraphLoss::max_margin, .fit = {.l2 = 0}}), Says("l2"));
  CHECK_THAT(
      fault({.loss = GraphLoss::contrastive_divergence, .fit = {.algorithm = Algorithm::lbfgs}}),
      Says("Use auto or adagrad"));
  CHECK_THROWS_WITH(train_graph_crf(schema, {}), Says("no labelled variables"));
  CHECK_THROWS_WITH(GraphExamples().add_variable(0), Says("add_graph"));
  schema.add_group({.name = "mixed", .kinds = {0, 1}, .tying = Tying::symmetric});
  CHECK_THAT(fault(), Says("mixed") && Says("of one kind"));
}

TEST_CASE("Training on graphs can be cancelled", "[graph-crf]") {
  const auto loss = static_cast<GraphLoss>(GENERATE(range(0, 10)));
  const GraphData data({.cycles = true});
  std::stop_source source;
  const FitOptions options{.stop = source.get_token(),
                           .on_progress = [&](const FitProgress&) { source.request_stop(); }};
  CHECK_THROWS_AS(train_graph_crf(data.schema, data.examples, {loss, options}), Cancelled);
}

TEST_CASE("Weights on graphs survive their arrays, and damage is noticed", "[graph-crf]") {
  const GraphData data({.cycles = true, .tying = Tying::symmetric});
  const GraphLearner learner(data.schema, data.examples);
  const Buffer<double> vector = random_weights(learner, 0);
  const GraphWeights weights = learner.unpack(vector);
  std::vector<GraphWeights::Weight> listed;
  weights.for_each([&](const GraphWeights::Weight& weight) { listed.push_back(weight); });
  CHECK(listed.size() == weights.num_active());
  CHECK(learner.pack(GraphWeights(data.schema, listed)) == vector);

  auto starts = weights.starts();
  auto columns = weights.columns();
  auto values = weights.values();
  CHECK(learner.pack({data.schema, starts, columns, values}) == vector);
  SECTION("start") { starts[1] = 1'000'000; }
  SECTION("column") { columns.back() = 3; }
  SECTION("value") { values[0] = INFINITY; }
  CHECK_THROWS_AS(GraphWeights(data.schema, starts, columns, values), Error);
}

TEST_CASE_METHOD(Fixture, "Kept weights exist although they are not seen", "[graph-crf]") {
  examples.add_labels({0, 1, 0});
  const GraphWeights old(schema, {{0, 0, {1, 0}, 3}});
  const GraphLearner learner(schema, examples, {.kept = &old});
  CHECK(learner.num_weights() == GraphLearner(schema, examples).num_weights() + 1);
  CHECK(learner.unpack(learner.pack(old)).weight(0, 0, {1, 0}) == 3);
}

}  // namespace
}  // namespace sepset::test
