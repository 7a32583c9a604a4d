#include "sepset/inference/chain_solver.hpp"

#include <array>
#include <cmath>
#include <set>

#include "inference/chain_truth.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

void check_both_precisions(const TestChain& chain, const Truth& truth, double scale) {
  ChainSolver<float> in_float;
  ChainSolver<double> in_double;
  check_solver(in_float, chain, truth, scale);
  check_solver(in_double, chain, truth, scale);
}

void check_against_recursion(const Recipe& recipe) {
  const TestChain chain = random_chain(recipe);
  check_both_precisions(chain, by_recursion(chain.view()), recipe.scale);
}

}  // namespace

TEST_CASE("The solver matches enumeration on random chains") {
  const auto seed = GENERATE(range(0U, 1000U));
  CAPTURE(seed);
  const Recipe recipe = small_recipe(seed);
  const TestChain chain = random_chain(recipe);
  check_both_precisions(chain, by_enumeration(chain.view()), recipe.scale);
}

TEST_CASE("The solver is right for label counts across every vector and block boundary") {
  const auto labels = GENERATE(range(1U, 71U), 127U, 128U, 129U);
  const auto scale = GENERATE(3.0, 1000.0);
  const auto per_position = GENERATE(false, true);
  CAPTURE(labels, scale, per_position);
  check_against_recursion({.length = 4,
                           .num_labels = labels,
                           .scale = scale,
                           .forbidden_share = labels % 3 == 0 ? 0.1 : 0,
                           .per_position = per_position,
                           .start_and_end = true,
                           .padding = labels % 4,
                           .seed = labels});
}

TEST_CASE("The solver is right with 1,501 labels") {
  const auto scale = GENERATE(3.0, 1000.0);
  check_against_recursion({.length = 3, .num_labels = 1501, .scale = scale});
}

TEST_CASE("The solver is right for lengths around its batches of positions") {
  const auto length = GENERATE(128U, 129U, 130U, 300U);
  const auto scale = GENERATE(2.0, 15.0, 100.0);
  CAPTURE(length, scale);
  check_against_recursion({.length = length, .num_labels = 7, .scale = scale, .seed = length});
}

TEST_CASE("Answers do not change where scaled probabilities begin to underflow") {
  const auto scale = GENERATE(10.0, 20.0, 30.0, 45.0, 60.0, 150.0, 250.0, 350.0, 500.0);
  const auto seed = GENERATE(range(0U, 60U));
  CAPTURE(scale, seed);
  check_against_recursion({.length = 12,
                           .num_labels = 2 + seed % 4,
                           .scale = scale,
                           .forbidden_share = seed % 3 == 0 ? 0.2 : 0,
                           .per_position = seed % 5 < 2,
                           .seed = seed});
}

TEST_CASE("A path that underflows from both ends still dominates") {
  // Label 1 falls `depth` behind at each end and makes it all up, and 3 more, in the middle.
  const auto depth = GENERATE(30.0, 60.0, 80.0, 90.0, 110.0, 400.0, 700.0, 720.0, 760.0, 2000.0);
  const auto steps = GENERATE(1U, 10U);
  const auto switching = GENERATE(-5000.0, forbidden);
  CAPTURE(depth, steps, switching);
  TestChain chain{.num_labels = 2, .transitions = {0, switching, switching, 0}};
  for (const double change : {-depth, depth + 3, depth, -depth}) {
    for (unsigned k = 0; k < steps; ++k, ++chain.length) {
      chain.states.insert(chain.states.end(), {0, static_cast<float>(change / steps)});
    }
  }
  const Truth truth = by_recursion(chain.view());
  REQUIRE_THAT(truth.marginals[1], WithinAbs(1 / (1 + std::exp(-3)), 1e-4));
  check_both_precisions(chain, truth, depth);
}

TEST_CASE("Only the least likely transition leads anywhere") {
  const auto depth = GENERATE(range(50.0, 120.0, 5.0), range(640.0, 760.0, 10.0));
  CAPTURE(depth);
  const TestChain chain{.length = 3,
                        .num_labels = 2,
                        .states = {0, forbidden, 0, 0, forbidden, 0},
                        .transitions = {0, -depth, 0, 0}};
  check_both_precisions(chain, by_enumeration(chain.view()), depth);
}

TEMPLATE_TEST_CASE("One solver serves one chain after another", "", float, double) {
  ChainSolver<TestType> solver;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Recipe recipe = small_recipe(seed);
    const TestChain first = random_chain(recipe);
    check_solver(solver, first, by_enumeration(first.view()), recipe.scale);

    // The same transitions, which the solver keeps, and then the same but for the last.
    recipe.seed += 1000;
    if (!recipe.per_position) recipe.length = 5 - recipe.length;
    TestChain second = random_chain(recipe);
    second.transitions = first.transitions;
    check_solver(solver, second, by_enumeration(second.view()), recipe.scale);
    if (second.transitions.empty()) continue;
    second.transitions[second.transitions.size() - 1 - recipe.padding] = 0.5;
    check_solver(solver, second, by_enumeration(second.view()), recipe.scale);
  }
}

TEMPLATE_TEST_CASE("The n best paths are those of enumeration, ties included", "", float, double) {
  const auto seed = GENERATE(range(0U, 300U));
  const auto count = GENERATE(0U, 1U, 7U, 2000U);
  CAPTURE(seed, count);
  const Recipe recipe = small_recipe(seed);
  const TestChain chain = random_chain(recipe);
  auto expected = all_paths(chain.view());
  ChainSolver<TestType> solver;
  solver.load(chain.as<TestType>().view());
  if (expected.empty()) {
    CHECK_THROWS_AS(solver.best_paths(count), Impossible);
    return;
  }
  expected.resize(std::min<std::size_t>(expected.size(), count));
  const auto found = solver.best_paths(count);
  REQUIRE(found.size() == expected.size());

  std::set<Path> distinct;
  double worst = 0;
  for (std::size_t k = 0; k < found.size(); ++k) {
    const auto& [labels, log_score, probability] = found[k];
    distinct.insert(labels);
    const std::array answers{log_score, chain.view().log_score(labels), probability};
    const std::array truth{expected[k].log_score, expected[k].log_score, expected[k].probability};
    worst = std::max(worst, max_abs_difference(answers, truth));
  }
  CHECK(worst <= tolerance<TestType>(recipe.scale));
  CHECK(distinct.size() == found.size());
}

TEMPLATE_TEST_CASE("Label, successor and span probabilities match enumeration", "", float, double) {
  const auto seed = GENERATE(range(0U, 300U));
  CAPTURE(seed);
  const Recipe recipe = small_recipe(seed);
  const TestChain chain = random_chain(recipe);
  const auto paths = all_paths(chain.view());
  if (paths.empty()) return;
  const auto probability_of = [&](std::size_t first, std::span<const Label> labels) {
    double sum = 0;
    for (const auto& path : paths) {
      const auto part = std::span(path.labels).subspan(first, labels.size());
      if (std::ranges::equal(part, labels)) sum += path.probability;
    }
    return sum;
  };
  ChainSolver<TestType> solver;
  solver.load(chain.as<TestType>().view());
  std::vector<double> found;
  std::vector<double> expected;
  std::vector<double> row(chain.num_labels);
  const std::span<const Label> path = paths[seed % std::min<std::size_t>(3, paths.size())].labels;
  for (std::size_t t = 0; t < chain.length; ++t) {
    for (std::size_t size = 0; t + size <= chain.length; ++size) {
      found.push_back(solver.span_probability(t, path.subspan(t, size)));
      expected.push_back(probability_of(t, path.subspan(t, size)));
    }
    solver.label_probabilities(t, row);
    for (Label i = 0; i < chain.num_labels; ++i) {
      found.push_back(row[i]);
      expected.push_back(probability_of(t, Path{i}));
    }
    for (Label i = 0; i < chain.num_labels && t + 1 < chain.length; ++i) {
      solver.successor_probabilities(t, i, row);
      for (Label j = 0; j < chain.num_labels; ++j) {
        found.push_back(probability_of(t, Path{i}) * row[j]);
        expected.push_back(probability_of(t, Path{i, j}));
      }
    }
  }
  CHECK(max_abs_difference(found, expected) <= tolerance<TestType>(recipe.scale));
}

TEMPLATE_TEST_CASE("A million positions neither overflow nor drift", "", float, double) {
  // A Markov chain that starts in its stationary distribution, times exp(state) at each position.
  constexpr std::size_t length = 1'000'000;
  const double state = GENERATE(-7.0, 100.0);
  const TestChain chain{.length = length,
                        .num_labels = 2,
                        .states = std::vector(2 * length, state),
                        .transitions = {std::log(0.9), std::log(0.1), std::log(0.3), std::log(0.7)},
                        .start = {std::log(0.75), std::log(0.25)}};
  ChainSolver<TestType> solver;
  solver.load(chain.as<TestType>().view());
  CHECK_THAT(solver.log_partition() / length,
             WithinAbs(state, tolerance<TestType>(std::abs(state))));
  std::vector<double> row(2);
  solver.label_probabilities(length / 2, row);
  CHECK(max_abs_difference(row, {0.75, 0.25}) < tolerance<TestType>(0));
  std::vector<TestType> counts(2 * solver.stride());
  solver.summed_pair_marginals(counts);
  CHECK_THAT(counts[0] / (length - 1.0), WithinAbs(0.75 * 0.9, 1e-4));
  Path path(length, 1);
  solver.viterbi(path);
  CHECK(std::ranges::count(path, 0) == length);
}

TEMPLATE_TEST_CASE("NaN and +inf are refused, and the solver stays usable", "", float, double) {
  const auto bad = GENERATE(-forbidden, std::nan(""));
  const TestChain good = random_chain({.start_and_end = true});
  ChainSolver<TestType> solver;
  for (const auto& [scores, name] : {std::pair{&TestChain::states, "state"},
                                     {&TestChain::transitions, "transition"},
                                     {&TestChain::start, "start"},
                                     {&TestChain::end, "end"}}) {
    TestChain chain = good;
    (chain.*scores).back() = bad;
    CHECK_THROWS_WITH(solver.load(chain.as<TestType>().view()), Says(name) && Says("NaN or +inf"));
    check_solver(solver, good, by_enumeration(good.view()), 2);
  }
}

TEST_CASE("Outputs of the wrong size and positions out of range are errors") {
  ChainSolver<double> solver;
  solver.load(random_chain({.length = 5, .num_labels = 3}).view());
  std::vector<double> row(3);
  Path path(4);
  CHECK_THROWS_WITH(solver.state_marginals(row), Says("5 rows"));
  CHECK_THROWS_WITH(solver.pair_marginals(row), Says("12 rows"));
  CHECK_THROWS_WITH(solver.summed_pair_marginals(row), Says("3 rows"));
  CHECK_THROWS_WITH(solver.viterbi(path), Says("4 labels") && Says("5 positions"));
  CHECK_THROWS_AS(solver.label_probabilities(5, row), Error);
  CHECK_THROWS_AS(solver.successor_probabilities(4, 0, row), Error);
  CHECK_THROWS_AS(solver.successor_probabilities(0, 3, row), Error);
  CHECK_THROWS_AS(solver.span_probability(2, path), Error);
}

}  // namespace sepset::test
