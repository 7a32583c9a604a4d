#include <algorithm>

#include "graph_data.hpp"
#include "sepset/learning/graph/predictor.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// Each seed brings another mixture of what a graph can have.
GraphRecipe mixed_recipe(std::uint64_t seed) {
  return {.graphs = 3,
          .labellings = seed % 3 == 0 ? 3U : 1U,
          .cycles = seed % 2 == 0,
          .forbids = seed % 5 < 2,
          .tying = static_cast<Tying>(seed / 2 % 4),
          .seed = seed};
}

void check_gradient(const GraphLearner& learner, Buffer<double> weights, double step,
                    double tolerance) {
  Buffer<double> gradient(weights.size());
  loss_at(learner, weights, gradient);
  Buffer<double> differences(weights.size(), 0);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double weight = weights[k];
    if (weight == 0) continue;
    weights[k] = weight + step;
    const double above = loss_at(learner, weights);
    weights[k] = weight - step;
    const double below = loss_at(learner, weights);
    weights[k] = weight;
    differences[k] = (above - below) / (2 * step);
  }
  CHECK(max_abs_difference(gradient, differences) < tolerance);
}

TEST_CASE("The losses on graphs match enumeration and finite differences", "[graph-crf]") {
  const auto loss = GENERATE(GraphLoss::exact, GraphLoss::pseudo_likelihood, GraphLoss::piecewise,
                             GraphLoss::max_margin);
  const auto seed = GENERATE(range(0U, 8U));
  CAPTURE(name_of(loss), seed);
  const GraphData data(mixed_recipe(seed));
  const auto unseen = static_cast<UnseenWeights>(seed % 3);
  const GraphLearner learner(data.schema, data.examples, {.loss = loss, .unseen_weights = unseen});
  const Buffer<double> weights = random_weights(learner, seed);
  CHECK_THAT(loss_at(learner, weights), WithinAbs(data.loss(learner.unpack(weights), loss), 1e-8));
  check_gradient(learner, weights, 1e-5, 1e-6);
}

TEST_CASE("The exact loss sums over hidden variables", "[graph-crf]") {
  const auto seed = GENERATE(range(0U, 8U));
  CAPTURE(seed);
  GraphRecipe recipe = mixed_recipe(seed);
  recipe.hidden = true;
  const GraphData data(recipe);
  const GraphLearner learner(data.schema, data.examples, {.loss = GraphLoss::exact});
  const Buffer<double> weights = random_weights(learner, seed);
  CHECK_THAT(loss_at(learner, weights),
             WithinAbs(data.loss(learner.unpack(weights), GraphLoss::exact), 1e-8));
  check_gradient(learner, weights, 1e-5, 1e-6);
}

TEST_CASE("Pseudo-likelihood tallies many samples without changing its value", "[graph-crf]") {
  const GraphData data({.graphs = 2, .labellings = 150, .cycles = true});
  const GraphLearner learner(data.schema, data.examples, {.loss = GraphLoss::pseudo_likelihood});
  const Buffer<double> weights = random_weights(learner, 1);
  CHECK_THAT(loss_at(learner, weights),
             WithinRel(data.loss(learner.unpack(weights), GraphLoss::pseudo_likelihood), 1e-10));
}

TEST_CASE("Many samples of one graph give the sum of their losses", "[graph-crf]") {
  const bool hidden = GENERATE(false, true);
  const GraphData data({.graphs = 1, .labellings = 250, .cycles = true, .hidden = hidden});
  const GraphLearner learner(data.schema, data.examples, {.loss = GraphLoss::exact});
  const Buffer<double> weights = random_weights(learner, 1);
  CHECK(learner.problem().num_examples() <= 3);
  CHECK_THAT(loss_at(learner, weights),
             WithinRel(data.loss(learner.unpack(weights), GraphLoss::exact), 1e-10));
}

TEST_CASE("On trees the Bethe and tree-reweighted losses are exact", "[graph-crf]") {
  const auto loss = GENERATE(GraphLoss::bethe, GraphLoss::trw);
  const auto seed = GENERATE(range(0U, 4U));
  const GraphData data({.hidden = seed % 2 == 1, .seed = seed});
  const GraphLearner learner(data.schema, data.examples, {.loss = loss});
  const Buffer<double> weights = random_weights(learner, seed);
  CHECK_THAT(loss_at(learner, weights),
             WithinAbs(data.loss(learner.unpack(weights), GraphLoss::exact), 1e-8));
}

TEST_CASE("With cycles, TRW lies above the exact loss and mean field below", "[graph-crf]") {
  const auto seed = GENERATE(range(0U, 8U));
  CAPTURE(seed);
  const GraphData data({.graphs = 1, .cycles = true, .seed = seed});
  const auto value = [&](GraphLoss loss) {
    const GraphLearner learner(data.schema, data.examples, {.loss = loss});
    return loss_at(learner, random_weights(learner, seed));
  };
  CHECK(value(GraphLoss::trw) > value(GraphLoss::exact));
  CHECK(value(GraphLoss::piecewise) > value(GraphLoss::exact));
  CHECK(value(GraphLoss::mean_field) < value(GraphLoss::exact));
  CHECK(value(GraphLoss::bethe) < value(GraphLoss::trw));
  CHECK(value(GraphLoss::bethe) != value(GraphLoss::exact));
}

TEST_CASE("The surrogates have the gradients of their own values", "[graph-crf]") {
  const auto loss = GENERATE(GraphLoss::bethe, GraphLoss::trw, GraphLoss::mean_field);
  const bool hidden = GENERATE(false, true);
  CAPTURE(name_of(loss), hidden);
  const GraphData data({.graphs = 2, .cycles = true, .hidden = hidden, .seed = 3});
  const GraphLearner learner(data.schema, data.examples, {.loss = loss});
  check_gradient(learner, random_weights(learner, 3), 1e-2, 2e-3);
}

TEST_CASE("Predictions on graphs match enumeration", "[graph-crf]") {
  const auto seed = GENERATE(range(0U, 16U));
  CAPTURE(seed);
  GraphRecipe recipe = mixed_recipe(seed);
  recipe.hidden = true;
  const GraphData data(recipe);
  const GraphLearner learner(data.schema, data.examples);
  const GraphWeights weights = learner.unpack(random_weights(learner, seed));
  GraphPredictor predictor(weights);
  for (std::size_t g = 0; g < data.examples.num_graphs(); ++g) {
    const auto given = g % 2 == 0 ? data.examples.labels(g) : std::span<const State>();
    const MarginalsResult marginals = predictor.marginals(data.examples, g, given);
    const FactorGraph graph = predictor.factor_graph(data.examples, g);
    const double log_partition = data.log_partition(weights, g, given);
    CHECK(marginals.guarantee == Guarantee::exact);
    CHECK_THAT(marginals.log_partition, WithinAbs(log_partition, 1e-4));

    Marginals errors = marginals.variables;
    double highest = forbidden;
    bool has_same_scores = true;
    for (const Assignment& states : data.assignments(g, given)) {
      const double score = data.score(weights, g, states);
      highest = std::max(highest, score);
      for (Variable v = 0; v < states.size(); ++v)
        errors[v][states[v]] -= std::exp(score - log_partition);
      const double converted = graph.log_score(states);
      has_same_scores =
          has_same_scores && (converted == score || std::abs(converted - score) < 1e-4);
    }
    CHECK(has_same_scores);
    CHECK(
        std::ranges::all_of(errors.values(), [](double error) { return std::abs(error) < 1e-4; }));
    const MapResult best = predictor.best(data.examples, g, given);
    CHECK_THAT(best.log_score, WithinAbs(highest, 1e-4));
    CHECK_THAT(data.score(weights, g, best.assignment), WithinAbs(highest, 1e-4));
  }
}

TEST_CASE("Tied entries share their weights", "[graph-crf]") {
  const auto scores = [](Tying tying, ListView<GraphWeights::Weight> listed) {
    const GraphWeights weights({{2}, {{.kinds = {0, 0, 0}, .tying = tying}}}, listed);
    GraphExamples examples;
    examples.add_graph();
    examples.add_variables(0, 3);
    examples.add_factor(0, {0, 1, 2});
    const FactorGraph graph = GraphPredictor(weights).factor_graph(examples, 0);
    const auto table = graph.factor(0).log_potentials;
    return std::vector(table.begin(), table.end());
  };
  constexpr auto bias = GraphWeights::bias;
  CHECK(scores(Tying::none, {{0, bias, {1, 0, 0}, 2}}) ==
        std::vector<double>{0, 0, 0, 0, 2, 0, 0, 0});
  CHECK(scores(Tying::symmetric, {{0, bias, {1, 0, 0}, 2}}) ==
        std::vector<double>{0, 2, 2, 0, 2, 0, 0, 0});
  CHECK(scores(Tying::diagonal, {{0, bias, {1, 1, 1}, 2}}) ==
        std::vector<double>{0, 0, 0, 0, 0, 0, 0, 2});
  CHECK(scores(Tying::potts, {{0, bias, {1, 1, 1}, 2}}) ==
        std::vector<double>{2, 0, 0, 0, 0, 0, 0, 2});
  CHECK_THROWS_WITH(scores(Tying::potts, {{0, bias, {1, 0, 1}, 2}}), Says("no such weight"));
}

}  // namespace
}  // namespace sepset::test
