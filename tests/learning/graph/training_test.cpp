#include "sepset/learning/graph/training.hpp"

#include <algorithm>
#include <cmath>

#include "../chain_data.hpp"
#include "graph_data.hpp"
#include "sepset/learning/graph/predictor.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

constexpr auto bias = GraphWeights::bias;

struct Model {
  GraphSchema schema;
  GraphExamples examples;

  [[nodiscard]] GraphTrainingResult train(const GraphTrainingOptions& options) const {
    return train_graph_crf(schema, examples, options);
  }
};

Model as_graphs(const ChainData& chains) {
  const Observations& observations = chains.observations;
  Model model{.examples = GraphExamples(observations.states)};
  const KindId tag = model.schema.add_kind(chains.labelling.num_labels);
  const GroupId state = model.schema.add_group(
      {.kinds = {tag}, .num_features = observations.states.count, .has_bias = false});
  const GroupId transition = model.schema.add_group({.kinds = {tag, tag}});
  for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
    const std::size_t first = observations.starts[s];
    model.examples.add_graph();
    for (Variable t = 0; t < observations.length(s); ++t) {
      model.examples.add_variable(tag);
      model.examples.add_factor(state, {t}, static_cast<GraphExamples::Features>(first + t));
      if (t > 0) model.examples.add_factor(transition, {t - 1, t});
    }
    model.examples.add_labels(std::span(&chains.labelling.labels[first], observations.length(s)),
                              chains.labelling.importance_of(s));
  }
  return model;
}

TEST_CASE("A chain given as a general graph reaches the chain CRF's optimum", "[graph-crf]") {
  const auto unseen = GENERATE(UnseenWeights::none, UnseenWeights::transitions, UnseenWeights::all);
  const double min_count = GENERATE(0, 3);
  const ChainData chains({.sequences = 60,
                          .labels = 5,
                          .values = Values::real,
                          .importance = true,
                          .options = {.unseen_weights = unseen, .min_count = min_count}});
  const FitOptions options{.l1 = min_count / 30, .tolerance = 1e-9};
  const FitResult expected = fit(chains.problem, options);
  const GraphTrainingResult result =
      as_graphs(chains).train({.fit = options, .unseen_weights = unseen, .min_count = min_count});
  CHECK(result.converged());
  CHECK(result.exact_graphs == 60);
  CHECK(result.num_weights == chains.features.size());
  CHECK_THAT(result.objective, WithinRel(expected.objective, 1e-8));
  const ChainWeights rows = chains.features.unpack(expected.weights);
  CHECK_THAT(result.weights.weight(1, bias, {3, 1}), WithinAbs(rows.weight(3, 1), 1e-3));
  CHECK_THAT(result.weights.weight(0, 0, {2}), WithinAbs(rows.weight(rows.state_row(0), 2), 1e-3));
}

TEST_CASE("Every optimiser reaches the optimum of a convex loss on graphs", "[graph-crf]") {
  using enum Algorithm;
  const auto loss = GENERATE(GraphLoss::exact, GraphLoss::trw, GraphLoss::pseudo_likelihood,
                             GraphLoss::piecewise);
  const std::size_t labellings = GENERATE(1, 3);
  const GraphData data(
      {.graphs = 12, .labellings = labellings, .cycles = true, .tying = Tying::symmetric});
  GraphLearner learner(data.schema, data.examples, {.loss = loss});
  const double optimum = learner.train({.l2 = 2, .tolerance = 1e-7}).objective;
  for (const Algorithm algorithm : {dual, bfgs, newton, gd, sgd, adagrad}) {
    CAPTURE(name_of(loss), labellings, name_of(algorithm));
    const auto result = learner.train({.algorithm = algorithm, .l2 = 2, .tolerance = 1e-3});
    CHECK_THAT(result.objective, WithinRel(optimum, 2e-3));
    CHECK(result.objective - result.gap.value_or(0) <= optimum * (1 + 1e-5));
  }
}

TEST_CASE("Training on graphs is repeatable, and threads reach the same optimum", "[graph-crf]") {
  const auto loss = GENERATE(GraphLoss::automatic, GraphLoss::bethe, GraphLoss::max_margin,
                             GraphLoss::contrastive_divergence);
  CAPTURE(name_of(loss));
  const GraphData data({.graphs = 250, .cycles = true});
  GraphLearner learner(data.schema, data.examples, {.loss = loss, .fit = {.threads = 3}});
  const FitOptions brief{.max_iterations = 3, .threads = 3};
  CHECK(learner.train(brief).weights.values() == learner.train(brief).weights.values());
  if (loss != GraphLoss::bethe) return;
  const auto alone = learner.train({.l2 = 3, .tolerance = 1e-4, .threads = 1});
  CHECK(alone.converged());
  CHECK_THAT(learner.train({.l2 = 3, .tolerance = 1e-4, .threads = 3}).objective,
             WithinRel(alone.objective, 2e-4));
}

TEST_CASE("Iterative scaling fits a field to the frequencies of its samples", "[graph-crf]") {
  const auto algorithm = GENERATE(Algorithm::gis, Algorithm::iis);
  const auto loss = GENERATE(GraphLoss::exact, GraphLoss::pseudo_likelihood);
  Model model{{{2}, {{.kinds = {0, 0}}}}};
  model.examples.add_graph();
  model.examples.add_variables(0, 2);
  model.examples.add_factor(0, {0, 1});
  for (const State k : {0, 1, 2, 3}) model.examples.add_labels({k / 2, k % 2}, 1 + k);
  const auto result = model.train({loss, {.algorithm = algorithm, .l2 = 1e-6, .tolerance = 1e-8}});
  const Marginals marginals = GraphPredictor(result.weights).marginals(model.examples, 0).variables;
  CHECK_THAT(marginals[0][0], WithinAbs(0.3, 1e-3));
  CHECK_THAT(marginals[1][0], WithinAbs(0.4, 1e-3));
}

// Grids of two regions each, which noisy features alone tell apart three times in four.
Model noisy_grids(std::size_t count, std::uint64_t seed) {
  constexpr Variable side = 12;
  constexpr State labels = 5;
  Model model{{{labels},
               {{.kinds = {0}, .num_features = labels}, {.kinds = {0, 0}, .tying = Tying::potts}}}};
  Random random(seed);
  for (std::size_t g = 0; g < count; ++g) {
    model.examples.add_graph();
    Assignment truth;
    const std::size_t border = 2 + random.below(side - 4);
    for (Variable v = 0; v < side * side; ++v) {
      model.examples.add_variable(0);
      truth.push_back((g + (v % side < border ? 0 : 2)) % labels);
      std::vector<float> cues(labels);
      for (State k = 0; k < labels; ++k)
        cues[k] = static_cast<float>(random.uniform(0, 2.2) + (k == truth[v] ? 1 : 0));
      model.examples.add_factor(0, {v}, model.examples.add_dense_features(cues));
      if (v % side > 0) model.examples.add_factor(1, {v - 1, v});
      if (v >= side) model.examples.add_factor(1, {v - side, v});
    }
    model.examples.add_labels(truth);
  }
  return model;
}

TEST_CASE("The automatic loss converges on grids where BP has several optima", "[graph-crf]") {
  const auto result = noisy_grids(5, 1).train({.fit = {.l2 = 1, .tolerance = 1e-3}});
  CHECK(result.converged());
  CHECK(result.exact_graphs == 0);
  CHECK(result.loss == GraphLoss::trw);
  const GraphExamples unseen = noisy_grids(5, 2).examples;
  GraphPredictor predictor(result.weights, result.loss);
  std::size_t wrong = 0;
  for (std::size_t g = 0; g < unseen.num_graphs(); ++g) {
    const Assignment best = predictor.best(unseen, g).assignment;
    for (std::size_t v = 0; v < best.size(); ++v) wrong += best[v] == unseen.labels(g)[v] ? 0 : 1;
  }
  CHECK(wrong < 36);  // Of 720.
}

TEST_CASE("Every loss copes with degenerate graphs and huge features", "[graph-crf]") {
  const auto loss = static_cast<GraphLoss>(GENERATE(range(0, 10)));
  CAPTURE(name_of(loss));
  Model model{{{2, 1},
               {{.kinds = {0}, .num_features = 3, .has_bias = false},
                {.kinds = {1, 0}},
                {.kinds = {0, 0}}}}};
  GraphExamples& examples = model.examples;
  for (const State label : {0, 1}) {
    examples.add_graph();
    examples.add_factor(0, {examples.add_variable(0)}, {{label, 1e6F}});
    examples.add_factor(1, {examples.add_variable(1), 0});
    examples.add_variable(0);  // Without a factor.
    examples.add_labels({label, 0, 0});
  }
  examples.add_graph();  // Empty.
  examples.add_labels({});
  examples.add_graph();  // Of no importance.
  examples.add_factor(0, {examples.add_variable(0)}, {{0, 1e6F}, {2, 1}});
  examples.add_labels({1}, 0);

  const auto result = model.train({loss, {.max_iterations = 100}});
  CHECK(std::isfinite(result.objective));
  GraphPredictor predictor(result.weights, result.loss);
  CHECK(predictor.best(examples, 0).assignment[0] == 0);
  CHECK(predictor.best(examples, 1).assignment[0] == 1);
  CHECK(predictor.marginals(examples, 2).variables.empty());
  CHECK_THAT(predictor.marginals(examples, 0).variables[2][0], WithinAbs(0.5, 1e-6));
}

// Two labels that always differ are joined only through a hidden variable.
TEST_CASE("Hidden states are told apart from a seeded start", "[graph-crf]") {
  const auto loss =
      GENERATE(GraphLoss::exact, GraphLoss::mean_field, GraphLoss::contrastive_divergence);
  CAPTURE(name_of(loss));
  Model model{{{2, 2}, {{.kinds = {0, 1}}, {.kinds = {0, 1}}}}};
  model.examples.add_graph();
  model.examples.add_variables(0, 2);
  model.examples.add_variable(1);
  model.examples.add_factor(0, {0, 2});
  model.examples.add_factor(1, {1, 2});
  model.examples.add_labels({0, 1, hidden_state}, 50);
  model.examples.add_labels({1, 0, hidden_state}, 50);
  const auto train = [&](std::uint64_t seed) {
    return model.train({.loss = loss, .fit = {.max_iterations = 2000, .seed = seed}}).weights;
  };
  const GraphWeights weights = train(1);
  CHECK(weights.values() == train(1).values());
  CHECK(weights.values() != train(2).values());
  if (loss == GraphLoss::mean_field) return;                 // It cannot hold two modes.
  const Assignment given = {0, hidden_state, hidden_state};  // Alike states would give 0.5.
  CHECK(GraphPredictor(weights).marginals(model.examples, 0, given).variables[1][1] > 0.9);
}

// The labels are the best ones under known weights, by a margin.
GraphData separable_data(bool hidden) {
  const GraphData inputs({.graphs = 60, .cycles = true});
  const GraphLearner teacher(inputs.schema, inputs.examples,
                             {.unseen_weights = UnseenWeights::all});
  const GraphWeights truth = teacher.unpack(random_weights(teacher, 7));
  GraphData data({.graphs = 0});
  data.examples = GraphExamples(inputs.examples.features());
  for (std::size_t g = 0; g < inputs.examples.num_graphs(); ++g) {
    std::vector<std::pair<double, Assignment>> ranked;
    for (const Assignment& states : inputs.assignments(g))
      ranked.emplace_back(-inputs.score(truth, g, states), states);
    std::ranges::sort(ranked);
    if (ranked[1].first - ranked[0].first < 0.3) continue;
    data.examples.add_graph();
    for (const KindId kind : inputs.examples.kinds(g)) data.examples.add_variable(kind);
    for (std::size_t f = 0; f < inputs.examples.num_factors(g); ++f) {
      const auto [group, scope, features] = inputs.examples.factor(g, f);
      data.examples.add_factor(group, scope, features);
    }
    if (hidden) ranked[0].second.back() = hidden_state;
    data.examples.add_labels(ranked[0].second);
  }
  return data;
}

TEST_CASE("The perceptron and max-margin learn a separable problem", "[graph-crf]") {
  const auto loss = GENERATE(GraphLoss::perceptron, GraphLoss::max_margin);
  const bool hidden = GENERATE(false, true);
  CAPTURE(name_of(loss), hidden);
  const GraphData data = separable_data(hidden);
  REQUIRE(data.examples.num_graphs() > 20);
  const GraphTrainingResult result = train_graph_crf(data.schema, data.examples,
                                                     {.loss = loss,
                                                      .fit = {.l2 = 0.05, .max_iterations = 2000},
                                                      .unseen_weights = UnseenWeights::all});
  CHECK(result.converged());
  GraphPredictor predictor(result.weights);
  std::size_t wrong = 0;
  for (std::size_t g = 0; g < data.examples.num_graphs(); ++g) {
    const auto is_right = [](State state, State label) {
      return state == label || label == hidden_state;
    };
    wrong += std::ranges::equal(predictor.best(data.examples, g).assignment,
                                data.examples.labels(g), is_right)
                 ? 0
                 : 1;
  }
  CHECK(wrong <= (loss == GraphLoss::perceptron ? 2 : 0));  // Its average lags behind.
}

// Six variables share the bias (w, -w), so the objective is 6 max(0, 1 - 2 w) + 2 l2 w^2.
TEST_CASE("Max-margin reaches a known optimum, and proves it", "[graph-crf]") {
  const double l2 = GENERATE(1.0, 12.0);
  Model model{{{2}, {{.kinds = {0}}}}};
  for (int g = 0; g < 3; ++g) {
    model.examples.add_graph();
    for (Variable v = 0; v < 2; ++v) model.examples.add_factor(0, {model.examples.add_variable(0)});
    model.examples.add_labels({0, 0});
  }
  const auto result =
      model.train({.loss = GraphLoss::max_margin, .fit = {.l2 = l2}, .rough_tolerance = 1e-5});
  const double w = std::min(0.5, 6 / (2 * l2));
  CHECK(result.converged());
  CHECK_THAT(result.weights.weight(0, bias, {0}), WithinAbs(w, 1e-3));
  CHECK_THAT(result.objective, WithinRel(6 * (1 - 2 * w) + 2 * l2 * w * w, 1e-4));
  CHECK(result.gap.value_or(1) < 1e-4);
}

TEST_CASE("Max-margin's gap holds on graphs with cycles", "[graph-crf]") {
  const GraphData data({.graphs = 10, .labellings = 2, .cycles = true});
  const auto train = [&](double tolerance) {
    return train_graph_crf(
        data.schema, data.examples,
        {.loss = GraphLoss::max_margin, .fit = {.l2 = 2}, .rough_tolerance = tolerance});
  };
  const GraphTrainingResult rough = train(0.1);
  const GraphTrainingResult fine = train(0.003);
  CHECK(fine.converged());
  CHECK(rough.objective - rough.gap.value_or(0) <= fine.objective);
  double penalty = 0;
  for (const float weight : fine.weights.values()) penalty += 2 * weight * weight;
  CHECK_THAT(fine.objective,
             WithinRel(data.loss(fine.weights, GraphLoss::max_margin) + penalty, 1e-5));
}

}  // namespace
}  // namespace sepset::test
