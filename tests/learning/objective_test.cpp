#include "sepset/learning/objective.hpp"

#include <set>

#include "chain_data.hpp"
#include "sepset/graph/support/random.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// Label counts on both sides of every vector width, with each
// kind of feature.
Recipe any_small_recipe() {
  const std::size_t labels = GENERATE(1U, 2U, 3U, 5U, 8U, 9U, 16U, 17U, 33U);
  const auto unseen = GENERATE(UnseenWeights::none, UnseenWeights::transitions, UnseenWeights::all);
  const unsigned kind = GENERATE(range(0U, 5U));
  UNSCOPED_INFO(labels << " labels, unseen weights " << name_of(unseen) << ", kind " << kind);
  return {.sequences = 12,
          .max_length = labels <= 3   ? 5U
                        : labels <= 9 ? 3U
                                      : 2U,
          .labels = labels,
          .attributes = 20,
          .edge_attributes = kind >= 3 ? 3U : 0U,
          .values = kind % 2 == 1 ? Values::real : Values::ones,
          .importance = kind == 1,
          .options = {unseen, kind != 2},
          .seed = 10 * labels + kind};
}

// Numbers that a float holds exactly, and 0 in the gaps, where the gradient is always 0.
Buffer<double> random_weights(const Problem& problem, std::uint64_t seed) {
  const ThreadPool pool(1);
  Buffer<double> weights(problem.num_weights(), 0);
  Buffer<double> gradient(weights.size(), 0);
  Objective<double>(problem, {}, pool)(weights, gradient);
  Random random(seed);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (gradient[k] != 0) weights[k] = static_cast<double>(random.below(257)) / 128 - 1;
  }
  return weights;
}

TEST_CASE("The objective matches enumeration", "[learning]") {
  const Recipe recipe = any_small_recipe();
  const ChainData data(recipe);
  const auto weights = random_weights(data.problem, recipe.seed);
  const Penalty penalty{0.25, 0.5};
  const ChainWeights rows = data.features.unpack(weights);
  double expected = data.enumerated_loss(rows);
  for (const double w : rows.values) expected += penalty.l1 * std::abs(w) + penalty.l2 * w * w;

  const ThreadPool pool(1 + recipe.seed % 3);
  const Buffer<float> floats(weights.begin(), weights.end());
  CHECK_THAT(Objective<double>(data.problem, penalty, pool)(weights), WithinAbs(expected, 1e-8));
  CHECK_THAT(Objective<float>(data.problem, penalty, pool)(floats),
             WithinAbs(expected, 1e-5 * (1 + expected)));
}

TEST_CASE("Sequences with many labels are batched, and keep their loss", "[learning]") {
  const ChainData data({.sequences = 1000, .max_length = 2, .labels = 128, .attributes = 20});
  CHECK(data.problem.num_examples() < 400);
  const auto weights = random_weights(data.problem, 1);
  const ThreadPool pool(2);
  CHECK_THAT(Objective<double>(data.problem, {}, pool)(weights),
             WithinAbs(data.enumerated_loss(data.features.unpack(weights)), 1e-7));
}

TEST_CASE("The gradient matches finite differences", "[learning]") {
  const Recipe recipe = any_small_recipe();
  const ChainData data(recipe);
  const ThreadPool pool(1 + recipe.seed % 3);
  Objective<double> objective(data.problem, {0, 0.5}, pool);
  const auto weights = random_weights(data.problem, recipe.seed);
  Buffer<double> gradient(weights.size(), 0);
  objective(weights, gradient);

  // A random direction tries every weight at once.
  const auto direction = random_weights(data.problem, recipe.seed + 1);
  const auto value_at = [&](double step) {
    auto moved = weights;
    for (std::size_t k = 0; k < moved.size(); ++k) moved[k] += step * direction[k];
    return objective(moved);
  };
  double slope = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) slope += gradient[k] * direction[k];
  CHECK_THAT(slope, WithinAbs((value_at(1e-5) - value_at(-1e-5)) / 2e-5, 1e-5));

  const Buffer<float> floats(weights.begin(), weights.end());
  Buffer<float> float_gradient(weights.size(), 0);
  Objective<float>(data.problem, {0, 0.5}, pool)(floats, float_gradient);
  CHECK(max_abs_difference(float_gradient, gradient) < 1e-3);
}

TEST_CASE("Weights exist for the pairs that are asked for", "[learning]") {
  Recipe recipe{.labels = GENERATE(2U, 7U, 17U), .attributes = 6, .values = Values::real};
  recipe.options.unseen_weights = UnseenWeights::none;
  const ChainData data(recipe);
  const auto& labels = data.labelling.labels;
  const auto& starts = data.observations.starts;
  std::set<std::size_t> attributes;
  std::set<std::pair<std::size_t, Label>> states;
  std::set<std::pair<Label, Label>> transitions;
  for (std::size_t t = 0; t < labels.size(); ++t) {
    data.observations.states.for_each(t, [&](auto id, float /*value*/) {
      attributes.insert(id);
      states.emplace(id, labels[t]);
    });
    if (!std::ranges::binary_search(starts, t)) transitions.emplace(labels[t - 1], labels[t]);
  }

  const auto count = [&](AttributeFeatureOptions options) {
    return AttributeFeatures(data.observations, data.labelling, options).size();
  };
  CHECK(count({UnseenWeights::none, false}) == states.size());
  CHECK(count({UnseenWeights::none}) == states.size() + transitions.size());
  CHECK(count({UnseenWeights::transitions}) == states.size() + recipe.labels * recipe.labels);
  CHECK(count({UnseenWeights::all}) == (attributes.size() + recipe.labels) * recipe.labels);
}

TEST_CASE("Labels that do not fit their sequences are refused", "[learning]") {
  using Starts = std::vector<std::size_t>;
  CHECK_THROWS_WITH((Labelling{2, {0, 1}}.check(Starts{0, 3})), Says("3 positions"));
  CHECK_THROWS_WITH((Labelling{2, {0, 2}}.check(Starts{0, 1, 2})), Says("sequence 1 has label 2"));
  CHECK_THROWS_WITH((Labelling{2, {0}, {-1}}.check(Starts{0, 1})), Says("importance -1"));
}

}  // namespace
}  // namespace sepset::test
