#include <set>

#include "chain_data.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/learning/objective.hpp"
#include "sepset/learning/softmax_problem.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

constexpr Label boundary = AllowedTransitions::boundary;

// What the labels need, and about a third of the rest.
AllowedTransitions topology_for(const ChainData& data) {
  const auto& labels = data.labelling.labels;
  const std::vector<Label> previous = data.labelling.previous_labels(data.observations.starts);
  std::set<std::pair<Label, Label>> seen;
  for (std::size_t t = 0; t < labels.size(); ++t) seen.emplace(previous[t], labels[t]);
  for (const std::size_t end : std::span(data.observations.starts).subspan(1))
    seen.emplace(labels[end - 1], boundary);
  return {data.labelling.num_labels,
          [&](Label from, Label to) { return seen.contains({from, to}) || (from + to) % 3 == 0; }};
}

double local_score(const ChainWeights& weights, const Observations& observations, std::size_t t,
                   Label from, Label to) {
  double sum = 0;
  observations.states.for_each(
      t, [&](auto id, double value) { sum += value * weights.weight(weights.state_row(id), to); });
  if (from == boundary) return sum;
  observations.edges.for_each(t, [&](auto id, double value) {
    sum += value * weights.weight(weights.edge_row(id, from), to);
  });
  return sum + weights.weight(ChainWeights::transition_row(from), to);
}

// The sum of exp(score) over the allowed ways to label the positions from t to `end`.
double sum_of_paths(const ChainWeights& weights, const Observations& observations,
                    const AllowedTransitions& allowed, std::size_t t, std::size_t end, Label from,
                    bool must_end) {
  if (t == end) return !must_end || allowed.allows(from, boundary) ? 1 : 0;
  double sum = 0;
  for (Label to = 0; to < weights.num_labels; ++to) {
    if (!allowed.allows(from, to)) continue;
    sum += std::exp(local_score(weights, observations, t, from, to)) *
           sum_of_paths(weights, observations, allowed, t + 1, end, to, must_end);
  }
  return sum;
}

double enumerated_loss(const ChainData& data, const ChainWeights& weights,
                       const AllowedTransitions& allowed, bool local) {
  const Observations& seen = data.observations;
  double total = 0;
  for (std::size_t s = 0; s < seen.num_sequences(); ++s) {
    const std::size_t end = seen.starts[s + 1];
    double loss =
        local ? 0
              : std::log(sum_of_paths(weights, seen, allowed, seen.starts[s], end, boundary, true));
    for (std::size_t t = seen.starts[s]; t < end; ++t) {
      const Label from = t == seen.starts[s] ? boundary : data.labelling.labels[t - 1];
      if (local) loss += std::log(sum_of_paths(weights, seen, allowed, t, t + 1, from, false));
      loss -= local_score(weights, seen, t, from, data.labelling.labels[t]);
    }
    total += data.labelling.importance_of(s) * loss;
  }
  return total;
}

// Numbers that a float holds exactly, and 0 in the gaps.
Buffer<double> random_weights(const FeatureMap& map, Random& random) {
  Buffer<double> weights(map.num_weights, 0);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if ((map.is_weight[k / 16] >> k % 16 & 1) != 0)
      weights[k] = static_cast<double>(random.below(257)) / 128 - 1;
  }
  return weights;
}

void check_objective(const Recipe& recipe, bool local, bool restricted) {
  CAPTURE(recipe.labels, recipe.seed, local, restricted);
  const ChainData data(recipe);
  const auto& starts = data.observations.starts;
  const AllowedTransitions allowed = restricted ? topology_for(data) : AllowedTransitions();
  AttributeFeatureOptions options = recipe.options;
  options.local = local;
  const AttributeFeatures features(data.observations, data.labelling, options);
  const ThreadPool pool(2);
  const FeatureMap map = features.compile(data.observations, pool,
                                          local ? data.labelling.previous_labels(starts) : Path());
  std::unique_ptr<Problem> problem;
  if (local) problem = std::make_unique<SoftmaxProblem>(map, starts, data.labelling, allowed);
  if (!local) problem = std::make_unique<ChainProblem>(map, starts, data.labelling, allowed);

  Random random(recipe.seed);
  const Buffer<double> weights = random_weights(map, random);
  Buffer<double> gradient(weights.size(), 0);
  Objective<double> objective(*problem, {}, pool);
  CHECK_THAT(objective(weights, gradient),
             WithinAbs(enumerated_loss(data, features.unpack(weights), allowed, local), 1e-7));

  const Buffer<double> direction = random_weights(map, random);
  const auto value_at = [&](double step) {
    Buffer<double> moved = weights;
    for (std::size_t k = 0; k < moved.size(); ++k) moved[k] += step * direction[k];
    return objective(moved);
  };
  double slope = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) slope += gradient[k] * direction[k];
  CHECK_THAT(slope, WithinAbs((value_at(1e-5) - value_at(-1e-5)) / 2e-5, 1e-5));

  Buffer<float> float_gradient(weights.size(), 0);
  Objective<float>(*problem, {}, pool)(Buffer<float>(weights.begin(), weights.end()),
                                       float_gradient);
  CHECK(max_abs_difference(float_gradient, gradient) < 1e-3);
}

TEST_CASE("A local loss matches its definition, and its gradient finite differences",
          "[learning]") {
  const std::size_t labels = GENERATE(1U, 3U, 9U, 17U, 33U);
  const unsigned kind = GENERATE(range(0U, 4U));
  check_objective({.sequences = 5,
                   .max_length = kind == 0 ? 150U : 8U,  // Long ones are cut.
                   .labels = labels,
                   .attributes = 40,
                   .edge_attributes = kind == 3 ? 3U : 0U,
                   .values = kind % 2 == 0 ? Values::real : Values::ones,
                   .importance = kind < 2,
                   .options = {static_cast<UnseenWeights>(kind % 3), kind != 2},
                   .seed = 10 * labels + kind},
                  true, GENERATE(false, true));
}

TEST_CASE("A chain with a topology is normalised over the allowed paths", "[learning]") {
  const std::size_t labels = GENERATE(2U, 5U, 17U);
  const std::size_t edge_attributes = GENERATE(0U, 3U);
  check_objective({.sequences = 6,
                   .max_length = labels < 10 ? 5U : 3U,
                   .labels = labels,
                   .attributes = 20,
                   .edge_attributes = edge_attributes,
                   .seed = labels},
                  false, true);
}

TEST_CASE("Batches of chains keep to a topology", "[learning]") {
  check_objective({.sequences = 450, .max_length = 2, .labels = 128, .attributes = 20}, false,
                  true);
}

TEST_CASE("Labels that break the topology are refused", "[learning]") {
  const AllowedTransitions rising(
      3, [](Label from, Label to) { return from == boundary || from < to; });
  const std::vector<std::size_t> starts = {0, 2, 4};
  CHECK_NOTHROW((Labelling{3, {0, 2, 1, 2}}.check(starts, rising)));
  CHECK_THROWS_WITH((Labelling{3, {0, 2, 1, 1}}.check(starts, rising)), Says("sequence 1"));
}

}  // namespace
}  // namespace sepset::test
