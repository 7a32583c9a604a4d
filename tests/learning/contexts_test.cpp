#include "chain_data.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/learning/contexts/context_features.hpp"
#include "sepset/learning/contexts/context_scorer.hpp"
#include "sepset/learning/fit.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

enum Kind : unsigned { second_order = 1, spans = 2, runs = 4, edges = 8 };

// The labels are O, B-X, I-X and B-Y. Many segments are longer than `longest`.
ContextShape shape_for(unsigned kind, const ChainData& data) {
  ContextShape shape{.num_labels = 4, .has_triples = (kind & second_order) != 0};
  if ((kind & (second_order | edges)) != 0)
    shape.pairs = frequent_pairs(data.labelling, data.observations.starts, 9);
  if ((kind & (spans | runs)) == 0) return shape;
  shape.segments = (kind & spans) != 0 ? Segmentation{{0, 1, 1, 2}, {}, {1, 3, 1}}
                                       : Segmentation{{0, 1, 2, 3}, {}, {2, 1, 3, 1}};
  for (Label j = 0; j < 4; ++j) {
    for (Label k = 0; k < 4; ++k)
      shape.segments.joins.push_back((kind & spans) != 0 ? (j == 1 || j == 2) && k == 2 : j == k);
  }
  return shape;
}

// Two attributes for each segment, which depend on where it ends and on its length.
Observations segments_for(std::span<const std::size_t> starts, std::size_t longest) {
  Observations segments{{0}, {7}};
  for (std::size_t at = starts[0] * longest; at < starts.back() * longest; ++at) {
    segments.states.ids.push_back(at % longest);
    segments.states.ids.push_back(3 + at * at % 7 % 4);
    segments.states.starts.push_back(segments.states.ids.size());
  }
  for (const std::size_t end : starts.subspan(1))
    segments.starts.push_back((end - starts[0]) * longest);
  return segments;
}

struct ContextData : ChainData {
  ContextData(unsigned kind, std::size_t sequences)
      : ChainData({.sequences = sequences,
                   .max_length = 5,
                   .labels = 4,
                   .attributes = 12,
                   .edge_attributes = (kind & edges) != 0 ? 3U : 0U,
                   .values = kind % 3 == 0 ? Values::real : Values::ones,
                   .importance = kind % 3 == 0,
                   .seed = kind}),
        contexts(shape_for(kind, *this)),
        longest(contexts.shape().segments.longest_of_all()),
        segments(segments_for(observations.starts, longest)),
        layout(contexts, observations, segments, labelling, {.least_uses = 4, .context_value = 0.5},
               ThreadPool(2)),
        likelihood(layout.take_problem()) {}

  static double sum(const ChainWeights& weights, const Attributes& attributes, std::size_t position,
                    std::size_t column) {
    double total = 0;
    attributes.for_each(position, [&](auto id, double x) {
      total += x * weights.weight(weights.state_row(id), static_cast<Label>(column));
    });
    return total;
  }

  [[nodiscard]] double score_pairs(const ChainWeights& weights, std::size_t first,
                                   const Path& path) const {
    const std::vector<LabelPair>& pairs = contexts.shape().pairs;
    double total = 0;
    for (std::size_t t = 0, before = pairs.size(); t < path.size(); ++t) {
      const std::size_t pair =
          t == 0 ? pairs.size()
                 : std::ranges::find(pairs, LabelPair{path[t - 1], path[t]}) - pairs.begin();
      total += sum(weights, observations.states, first + t, pair);
      total += weights.weight(std::exchange(before, pair), static_cast<Label>(pair));
    }
    return total;
  }

  // By the model's definition, without its states.
  [[nodiscard]] double score_of(const std::vector<ChainWeights>& tables, std::size_t first,
                                const Path& path) const {
    double total = score(tables[0], observations, first, path);
    if (!contexts.shape().pairs.empty()) total += score_pairs(tables[1], first, path);
    const Segmentation& rule = contexts.shape().segments;
    for (std::size_t t = 0, size = 1; t < path.size() && !rule.empty(); ++t, ++size) {
      const bool ends = t + 1 == path.size() || !rule.continues(path[t], path[t + 1]);
      total += sum(tables.end()[-2], observations.states, first + t, 2 * path[t] + (ends ? 1 : 0));
      if (!ends) continue;
      if (const std::size_t type = rule.types[path[t]]; size <= rule.longest[type])
        total += sum(tables.back(), segments.states, (first + t) * longest + size - 1, type);
      size = 0;
    }
    return total;
  }

  [[nodiscard]] double log_partition(const std::vector<ChainWeights>& tables,
                                     std::size_t sequence) const {
    Path path(observations.length(sequence), 0);
    double total = 0;
    do {
      total += std::exp(score_of(tables, observations.starts[sequence], path));
    } while (test::advance(path, 4));
    return std::log(total);
  }

  // Weights that a float holds exactly, and 0 in the gaps.
  [[nodiscard]] Buffer<double> random_weights() const {
    Buffer<double> weights(likelihood->num_weights(), 0);
    Random random(1);
    for (std::size_t e = 0; e < likelihood->num_examples(); ++e) {
      const Buffer<double> ones(likelihood->num_potentials(e), 1);
      likelihood->evaluator<double>()->adjoint(e, ones, 1, weights);
    }
    for (double& w : weights) w = w == 0 ? 0 : static_cast<double>(random.below(129)) / 128 - 0.5;
    return weights;
  }

  LabelContexts contexts;
  std::size_t longest;
  Observations segments;
  ContextFeatures layout;
  std::unique_ptr<Problem> likelihood;
};

unsigned any_kind() {
  const unsigned kind = GENERATE(as<unsigned>(), second_order, second_order | edges, spans,
                                 spans | edges, runs, spans | second_order);
  UNSCOPED_INFO("kind " << kind);
  return kind;
}

TEST_CASE("Second-order and semi-Markov chains match enumeration", "[learning][contexts]") {
  const ContextData data(any_kind(), 14);
  const Buffer<double> weights = data.random_weights();
  const std::vector<ChainWeights> tables = data.layout.unpack(weights);
  std::vector<const ChainWeights*> pointers;
  for (const ChainWeights& table : tables) {
    table.check();
    CHECK(table.num_active() > 0);
    pointers.push_back(&table);
  }
  ContextScorer scorer(data.contexts, pointers);

  double loss = 0;
  const std::vector<std::size_t>& starts = data.observations.starts;
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    const double log_partition = data.log_partition(tables, s);
    const auto labels = data.labelling.labels.begin();
    const Path gold(labels + starts[s], labels + starts[s + 1]);
    loss +=
        data.labelling.importance_of(s) * (log_partition - data.score_of(tables, starts[s], gold));

    auto& solver = scorer.score(data.observations, s,
                                segments_for(std::span(starts).subspan(s, 2), data.longest));
    CHECK_THAT(solver.log_partition(), WithinAbs(log_partition, 1e-4));
    for (auto [path, score, probability] : solver.best_paths(3)) {
      for (State& state : path) state = data.contexts.graph().label(state);
      CHECK_THAT(score, WithinAbs(data.score_of(tables, starts[s], path), 1e-4));
    }
  }
  const ThreadPool pool(1);
  CHECK_THAT(Objective<double>(*data.likelihood, {}, pool)(weights), WithinAbs(loss, 1e-8));
  const Buffer<float> floats(weights.begin(), weights.end());
  CHECK_THAT(Objective<float>(*data.likelihood, {}, pool)(floats), WithinRel(loss, 1e-5));
}

TEST_CASE("Their gradient matches finite differences", "[learning][contexts]") {
  const ContextData data(any_kind(), 8);
  const ThreadPool pool(1);
  Objective<double> objective(*data.likelihood, {}, pool);
  Buffer<double> weights = data.random_weights();
  Buffer<double> gradient(weights.size());
  objective(weights, gradient);
  constexpr double step = 1e-5;
  double worst = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double weight = weights[k];
    if (weight == 0) continue;
    weights[k] = weight + step;
    const double above = objective(weights);
    weights[k] = weight - step;
    worst = std::max(worst, std::abs((above - objective(weights)) / (2 * step) - gradient[k]));
    weights[k] = weight;
  }
  CHECK(worst < 1e-6);
}

TEST_CASE("The optimisers agree on them", "[learning][contexts]") {
  const ContextData data(GENERATE(as<unsigned>(), second_order, runs), 60);
  const FitResult best = fit(*data.likelihood, {.algorithm = Algorithm::lbfgs, .l2 = 1});
  using enum Algorithm;
  for (const Algorithm algorithm : {dual, newton, iis, adagrad}) {
    CAPTURE(name_of(algorithm));
    const FitResult result = fit(*data.likelihood, {.algorithm = algorithm, .l2 = 1, .threads = 1});
    CHECK_THAT(result.objective, WithinRel(best.objective, algorithm == adagrad ? 2e-2 : 2e-4));
    CHECK(result.objective - result.gap.value_or(result.objective) <= best.objective);
  }
}

TEST_CASE("Contexts are chosen from the labels", "[learning][contexts]") {
  const Labelling labelling{3, {0, 1, 1, 1, 1, 2, 0, 1, 2, 1, 1}};
  const std::vector<std::size_t> starts = {0, 6, 11};
  CHECK(frequent_pairs(labelling, starts, 1) == std::vector<LabelPair>{{1, 1}});
  CHECK(frequent_pairs(labelling, starts, 9).size() == 4);  // Not 2, 0, across the break.

  Labelling skewed{40, Path(100, 0)};
  for (Label j = 1; j < 40; ++j) skewed.labels.push_back(j);
  const std::vector<std::size_t> whole = {0, skewed.labels.size()};
  CHECK(frequent_pairs(skewed, whole, 99, 0.7).size() == 15);
  CHECK(frequent_pairs(skewed, whole, 99, 0.9).size() == 31);

  const Segmentation equal{{0, 1, 2}, {true, false, false, false, true, false, false, false, true}};
  using Lengths = std::vector<std::size_t>;
  CHECK(usual_lengths(equal, labelling, starts, 1, 9) == Lengths{1, 4, 1});
  CHECK(usual_lengths(equal, labelling, starts, 0.6, 9) == Lengths{1, 2, 1});
  CHECK(usual_lengths(equal, labelling, starts, 1, 3) == Lengths{1, 3, 1});
  CHECK_THROWS_WITH(LabelContexts({2, {{0, 2}}}), Says("do not fit"));
}

}  // namespace
}  // namespace sepset::test
