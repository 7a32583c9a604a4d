#include "sepset/inference/chain_bp.hpp"

#include <cmath>
#include <map>

#include "inference/chain_truth.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/enumeration.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

std::vector<double> logs(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
}

// Paths in a shuffled order of variables, some links missing, doubled or written backwards.
FactorGraph random_paths(std::uint64_t seed) {
  Random random(seed);
  FactorGraph graph;
  std::vector<Variable> order(1 + random.below(6));
  for (Variable& variable : order) variable = graph.add_variable(1 + random.below(4));
  random.shuffle(std::span(order));
  const auto add_up_to_two = [&](std::vector<Variable> scope) {
    for (std::size_t count = random.below(3); count > 0; --count) {
      random.shuffle(std::span(scope));
      std::size_t size = 1;
      for (const Variable variable : scope) size *= graph.num_states(variable);
      std::vector<double> table(size);
      for (double& entry : table) entry = random.below(20) == 0 ? forbidden : random.uniform(-3, 3);
      graph.add_factor(scope, table);
    }
  };
  add_up_to_two({});
  for (std::size_t t = 0; t < order.size(); ++t) {
    add_up_to_two({order[t]});
    if (t > 0) add_up_to_two({order[t - 1], order[t]});
  }
  return graph;
}

}  // namespace

TEST_CASE("Every query matches enumeration on random chains") {
  const auto seed = GENERATE(range(0U, 500U));
  CAPTURE(seed);
  const Recipe recipe = small_recipe(seed);
  const TestChain owned = random_chain(recipe);
  const Chain chain = owned.view();
  const Truth truth = by_enumeration(chain);
  if (truth.log_partition == forbidden) return;
  const double close = 5 * tolerance<double>(recipe.scale);

  const TestChain feature = random_chain({.length = chain.length,
                                          .num_labels = chain.num_labels,
                                          .per_position = seed % 2 == 0,
                                          .start_and_end = true,
                                          .padding = seed % 3,
                                          .seed = seed + 1});
  const auto labels_right = [&](const Path& path) {
    double sum = 0;
    for (std::size_t t = 0; t < path.size(); ++t) {
      sum += truth.marginals[t * chain.num_labels + path[t]];
    }
    return sum;
  };
  const auto paths = all_paths(chain);
  double entropy = 0;
  double feature_mean = 0;
  double most_labels_right = 0;
  for (const auto& [labels, log_score, probability] : paths) {
    entropy -= probability * (log_score - truth.log_partition);
    feature_mean += probability * feature.view().log_score(labels);
    most_labels_right = std::max(most_labels_right, labels_right(labels));
  }

  const ChainBpResult result = chain_bp(chain, {.pair_marginals = true});
  CHECK_THAT(result.log_partition, WithinAbs(truth.log_partition, close));
  CHECK_THAT(result.entropy, WithinAbs(entropy, close * recipe.scale));
  CHECK(max_abs_difference(result.marginals, truth.marginals) < close);
  CHECK(max_abs_difference(result.pair_marginals, truth.pair_marginals) < close);
  CHECK(max_abs_difference(result.transition_counts, truth.summed_pairs) < close);
  CHECK(chain_bp(chain).pair_marginals.empty());
  CHECK_THAT(chain_bp(chain).entropy, WithinAbs(entropy, close * recipe.scale));
  CHECK_THAT(log_partition(chain), WithinAbs(truth.log_partition, close));
  CHECK_THAT(expectation(chain, feature.view()), WithinAbs(feature_mean, close));
  CHECK_THAT(viterbi(chain).log_score, WithinAbs(truth.best_score, close));
  CHECK(best_paths(chain, 3).front().labels == viterbi(chain).assignment);

  const Path decoded = posterior_decode(chain);
  CHECK(chain.log_score(decoded) > forbidden);
  CHECK_THAT(labels_right(decoded), WithinAbs(most_labels_right, close));

  const ScoredPath& some = paths[seed % paths.size()];
  CHECK_THAT(path_log_probability(chain, some.labels),
             WithinAbs(some.log_score - truth.log_partition, close));
  CHECK_THAT(span_probability(chain, 0, some.labels), WithinAbs(some.probability, close));
}

TEST_CASE("Samples come with the probabilities of their paths") {
  constexpr std::size_t draws = 10'000;
  const auto seed = GENERATE(range(0U, 20U));
  CAPTURE(seed);
  Recipe recipe = small_recipe(seed);
  recipe.scale = 1;
  const TestChain chain = random_chain(recipe);
  const auto paths = all_paths(chain.view());
  if (paths.empty()) return;

  std::map<Path, double> counts;
  for (const Path& path : sample_paths(chain.view(), draws, seed)) ++counts[path];
  for (const auto& [labels, log_score, probability] : paths) {
    const double mean = draws * probability;
    CHECK_THAT(counts[labels], WithinAbs(mean, 3 + 5 * std::sqrt(mean)));
  }
  CHECK(counts.size() == paths.size());  // So nothing forbidden was drawn.
}

TEST_CASE("Samples depend on the seed alone") {
  const TestChain chain = random_chain({});
  CHECK(sample_paths(chain.view(), 20, 1) == sample_paths(chain.view(), 20, 1));
  CHECK(sample_paths(chain.view(), 20, 1) != sample_paths(chain.view(), 20, 2));
}

TEST_CASE("Li Hang's HMM, examples 10.2 and 10.3") {
  const TestChain hmm{.length = 3,
                      .num_labels = 3,
                      .states = logs({.5, .4, .7, .5, .6, .3, .5, .4, .7}),
                      .transitions = logs({.5, .2, .3, .3, .5, .2, .2, .3, .5}),
                      .start = logs({.2, .4, .4})};
  const ChainBpResult result = chain_bp(hmm.view());
  CHECK_THAT(std::exp(result.log_partition), WithinAbs(0.130218, 1e-12));
  CHECK(max_abs_difference(std::span(result.marginals).subspan(3, 3), {.319311, .415426, .265263}) <
        1e-6);
  CHECK(viterbi(hmm.view()).assignment == Path{2, 2, 2});
  CHECK_THAT(std::exp(viterbi(hmm.view()).log_score), WithinAbs(0.0147, 1e-12));
  CHECK(posterior_decode(hmm.view()) == Path{2, 1, 2});
}

TEST_CASE("Li Hang's CRF, examples 11.1 and 11.3") {
  const ChainScores crf{3, 2, {1, .5, .8, .5, .8, .5}, {.6, 1, 1, 0, 0, 1, 1, .2}};
  CHECK_THAT(crf.view().log_score(Path{0, 1, 1}), WithinAbs(3.2, 1e-12));
  const ChainBpResult result = chain_bp(crf.view());
  CHECK_THAT(result.log_partition, WithinAbs(5.564463061, 1e-9));
  CHECK(max_abs_difference(result.marginals,
                           {.659683, .340317, .539625, .460375, .524455, .475545}) < 1e-6);

  const auto paths = best_paths(crf.view(), 8);
  std::vector<double> scores(paths.size());
  std::ranges::transform(paths, scores.begin(), &ScoredPath::log_score);
  CHECK(max_abs_difference(scores, {4.3, 3.9, 3.8, 3.2, 3.2, 3.1, 2.8, 1.7}) < 1e-12);
  CHECK(paths[0].labels == Path{0, 1, 0});
  CHECK_THAT(paths[0].probability, WithinAbs(0.282391, 1e-6));
}

TEST_CASE("With all scores 0 the marginals are uniform and ties go to the lowest label") {
  const auto labels = GENERATE(as<std::size_t>(), 3, 40);
  const ChainScores flat{4, labels, std::vector(4 * labels, 0.0),
                         std::vector(labels * labels, 0.0)};
  const ChainBpResult result = chain_bp(flat.view());
  const double share = 1 / static_cast<double>(labels);
  CHECK_THAT(result.log_partition, WithinAbs(4 * std::log(labels), 1e-12));
  CHECK(max_abs_difference(result.marginals, std::vector(4 * labels, share)) < 1e-12);
  CHECK(viterbi(flat.view()).assignment == Path(4, 0));
}

TEST_CASE("Asking for more paths than there are gives them all, best first") {
  const ChainScores chain{2, 2, {2, 0, 0, 3}, {0, 0, 0, 0}};
  std::vector<Path> paths;
  double total = 0;
  for (const ScoredPath& path : best_paths(chain.view(), 10)) {
    paths.push_back(path.labels);
    total += path.probability;
  }
  CHECK(paths == std::vector<Path>{{0, 1}, {1, 1}, {0, 0}, {1, 0}});
  CHECK_THAT(total, WithinAbs(1, 1e-12));
}

TEST_CASE("A label that may not end the chain does not end the best path") {
  const TestChain chain{2, 2, {2, 0, 0, 3}, {0, 0, 0, 0}, {}, {0, forbidden}};
  CHECK(viterbi(chain.view()).assignment == Path{0, 0});
  CHECK(viterbi(chain.view()).log_score == 2);
  CHECK(path_log_probability(chain.view(), Path{0, 1}) == forbidden);
  CHECK(span_probability(chain.view(), 1, Path{1}) == 0);
}

TEST_CASE("With no legal path, log Z is -inf and every other query is impossible") {
  const ChainScores scores{2, 2, {0, forbidden, forbidden, 0}, {0, forbidden, forbidden, 0}};
  const Chain chain = scores.view();
  CHECK(log_partition(chain) == forbidden);
  CHECK_THROWS_AS(chain_bp(chain), Impossible);
  CHECK_THROWS_AS(expectation(chain, chain), Impossible);
  CHECK_THROWS_AS(viterbi(chain), Impossible);
  CHECK_THROWS_AS(best_paths(chain, 2), Impossible);
  CHECK_THROWS_AS(posterior_decode(chain), Impossible);
  CHECK_THROWS_AS(path_log_probability(chain, Path{0, 1}), Impossible);
  CHECK_THROWS_AS(span_probability(chain, 0, Path{0}), Impossible);
  CHECK_THROWS_AS(sample_paths(chain, 1, 0), Impossible);
}

TEST_CASE("The likelihood of 100,000 uniform symbols does not underflow") {
  const TestChain hmm{.length = 100'000,
                      .num_labels = 2,
                      .states = std::vector(200'000, std::log(0.25)),
                      .transitions = logs({.7, .3, .4, .6}),
                      .start = logs({.5, .5})};
  CHECK_THAT(log_partition(hmm.view()), WithinAbs(-138629.436, 1e-3));
}

TEST_CASE("A feature of another shape than the chain is an error") {
  CHECK_THROWS_WITH(expectation(random_chain({}).view(), random_chain({.length = 4}).view()),
                    Says("4 positions"));
}

TEST_CASE("Factor graphs that are chains match enumeration") {
  const auto seed = GENERATE(range(0U, 300U));
  CAPTURE(seed);
  const FactorGraph graph = random_paths(seed);
  if (enumerate_log_partition(graph) == forbidden) {
    CHECK_THROWS_AS(chain_bp(graph), Impossible);
    CHECK_THROWS_AS(viterbi(graph), Impossible);
    return;
  }
  const MarginalsResult expected = enumerate_marginals(graph);
  const MarginalsResult result = chain_bp(graph);
  CHECK_THAT(result.log_partition, WithinAbs(expected.log_partition, 1e-12));
  CHECK(max_abs_difference(result.variables, expected.variables) < 1e-12);
  CHECK(max_abs_difference(result.factors, expected.factors) < 1e-12);

  const MapResult best = viterbi(graph);
  CHECK_THAT(best.log_score, WithinAbs(enumerate_map(graph).log_score, 1e-12));
  CHECK_THAT(graph.log_score(best.assignment), WithinAbs(best.log_score, 1e-12));
}

}  // namespace sepset::test
