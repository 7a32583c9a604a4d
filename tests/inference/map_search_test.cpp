#include "sepset/inference/map_search.hpp"

#include <cmath>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/inference/trws.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

struct Trws {
  static MapResult map(const FactorGraph& graph, const Evidence& evidence = {},
                       const Budget& budget = {}) {
    return trws(graph, {.evidence = evidence, .budget = budget});
  }
};

struct Search {
  static MapResult map(const FactorGraph& graph, const Evidence& evidence = {},
                       const Budget& budget = {}) {
    return search_map(graph, {.evidence = evidence, .budget = budget});
  }
};

// The score is the assignment's own, and the maximum lies between it and the bound.
void check_brackets(const MapResult& result, const FactorGraph& graph, double maximum) {
  const double slack = 1e-8 * (1 + std::abs(maximum));
  CHECK_THAT(result.log_score, WithinAbs(graph.log_score(result.assignment), slack));
  CHECK(result.log_score <= maximum + slack);
  CHECK(result.upper_bound.value_or(forbidden) >= maximum - slack);
  if (result.guarantee == Guarantee::exact) {
    CHECK_THAT(result.log_score, WithinAbs(maximum, slack));
    CHECK_THAT(result.upper_bound.value_or(forbidden), WithinAbs(maximum, slack));
  } else {
    CHECK(result.guarantee == Guarantee::lower_bound);
  }
}

// Every two variables must differ.
FactorGraph all_different(std::size_t variables, std::size_t states) {
  FactorGraph graph;
  std::vector<double> differ(states * states);
  for (std::size_t s = 0; s < states; ++s) differ[s * states + s] = forbidden;
  for (Variable v = 0; v < variables; ++v) {
    graph.add_variable(states);
    for (Variable u = 0; u < v; ++u) graph.add_factor({u, v}, differ);
  }
  return graph;
}

FactorGraph spin_glass(Shape shape, std::size_t size, std::uint64_t seed = 0) {
  return generate_graph({.shape = shape, .size = size, .degree = 3, .seed = seed},
                        {.potential = Potential::ising, .field = 0.1, .seed = seed});
}

// The engine must not stop before it has the maximum, and is cancelled once it does.
void check_reaches(const FactorGraph& graph, double maximum, Budget budget) {
  std::stop_source source;
  budget.stop = source.get_token();
  double reached = forbidden;
  const auto progress = [&](double log_score, double upper_bound) {
    CHECK(log_score >= reached);
    CHECK(upper_bound >= maximum - 1e-8);
    reached = log_score;
    if (log_score > maximum - 1e-8) source.request_stop();
  };
  try {
    reached = search_map(graph, {.budget = budget, .progress = progress}).log_score;
  } catch (const Cancelled&) {
    CHECK(source.stop_requested());
  }
  CHECK_THAT(reached, WithinAbs(maximum, 1e-8));
}

}  // namespace

TEST_CASE("TRW-S brackets the maximum whenever it stops, and the search finds it") {
  const auto seed = GENERATE(range(0U, 120U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_tangle(seed, {.factors = 16,
                                                      .max_states = 2 + seed % 3,
                                                      .zeros = 0.1 * (seed % 4),
                                                      .strength = seed % 5 == 0 ? 240.0 : 1.0});
  const FactorGraph posterior = with_evidence(graph, evidence);
  const double maximum = enumerate_map(posterior).log_score;
  double earlier_bound = unlimited;
  for (const std::size_t iterations : {1, 2, 1000}) {
    const MapResult result = trws(graph, {.evidence = evidence, .max_iterations = iterations});
    check_brackets(result, posterior, maximum);
    CHECK(result.upper_bound.value_or(unlimited) <= earlier_bound + 1e-9);
    earlier_bound = result.upper_bound.value_or(unlimited);
  }
  const MapResult found = Search::map(graph, evidence, {.threads = 1 + seed % 2});
  check_brackets(found, posterior, maximum);
  CHECK(found.guarantee == Guarantee::exact);
}

TEST_CASE("TRW-S brackets the maximum of graphs that fill the vector lanes") {
  const auto seed = GENERATE(range(0U, 6U));
  CAPTURE(seed);
  const FactorGraph strip =
      generate_graph({.size = 3, .columns = 30},
                     {.potential = Potential::random, .states = 2 + 3 * seed, .seed = seed});
  check_brackets(trws(strip), strip, exact_map(strip).log_score);
  const FactorGraph sparse = random_tangle(seed, {.variables = 300, .factors = 200}).graph;
  check_brackets(trws(sparse), sparse, exact_map(sparse).log_score);
}

TEST_CASE("TRW-S is exact on trees and on attractive binary grids") {
  const auto seed = GENERATE(range(0U, 5U));
  CAPTURE(seed);
  const FactorGraph tree = generate_graph({.shape = Shape::tree, .size = 100, .seed = seed},
                                          {.potential = Potential::random, .states = 4});
  const FactorGraph grid =
      generate_graph({.size = 12}, {.interaction = Interaction::attractive, .seed = seed});
  for (const FactorGraph* graph : {&tree, &grid}) {
    const MapResult result = trws(*graph);
    CHECK(result.guarantee == Guarantee::exact);
    check_brackets(result, *graph, exact_map(*graph).log_score);
  }
}

TEST_CASE("A frustrated triangle has a gap that only the search closes") {
  FactorGraph graph;
  for (int v = 0; v < 3; ++v) graph.add_variable(2);
  for (Variable v = 0; v < 3; ++v) graph.add_factor({v, (v + 1) % 3}, {0.0, 1.0, 1.0, 0.0});
  const MapResult relaxed = trws(graph);
  CHECK(relaxed.log_score == 2);
  CHECK_THAT(relaxed.upper_bound.value_or(0), WithinAbs(3, 1e-12));
  CHECK(relaxed.guarantee == Guarantee::lower_bound);
  CHECK(relaxed.converged);
  const MapResult solved = search_map(graph);
  CHECK(solved.upper_bound == 2);
  CHECK(solved.guarantee == Guarantee::exact);
}

TEST_CASE("TRW-S gives the same on any number of threads") {
  const FactorGraph graph = generate_graph({.shape = Shape::regular, .size = 4000}, {.states = 8});
  const MapResult one = trws(graph, {.budget = {.threads = 1}, .max_iterations = 2});
  const MapResult three = trws(graph, {.budget = {.threads = 3}, .max_iterations = 2});
  CHECK(one.assignment == three.assignment);
  CHECK_THAT(one.upper_bound.value_or(0), WithinRel(three.upper_bound.value_or(1), 1e-12));
}

TEST_CASE("The search finds the maximum of graphs that are wider than its subgraphs") {
  const auto seed = GENERATE(range(0U, 3U));
  CAPTURE(seed);
  for (const FactorGraph& graph :
       {spin_glass(Shape::torus, 8, seed), spin_glass(Shape::regular, 90, seed),
        spin_glass(Shape::complete, 18, seed),
        generate_graph({.size = 5}, {.potential = Potential::random, .states = 7, .seed = seed}),
        random_tangle(seed, {.variables = 45, .factors = 90, .zeros = 0.05}).graph}) {
    check_reaches(graph, exact_map(graph).log_score, {.memory = 1 << 18, .threads = 1 + seed});
  }
}

TEST_CASE("The threads share out the regions of a large graph") {
  const FactorGraph ladder =
      generate_graph({.size = 1500, .columns = 3}, {.potential = Potential::ising, .field = 0.3});
  check_reaches(ladder, exact_map(ladder).log_score, {.threads = 2});
}

TEST_CASE("Without a time limit the search stops, repeats itself and claims no proof") {
  const FactorGraph graph = spin_glass(Shape::complete, 16);
  const MapSearchOptions options{.budget = {.memory = 1 << 18, .threads = 2}, .seed = 7};
  const MapResult first = search_map(graph, options);
  const MapResult second = search_map(graph, options);
  CHECK(first.guarantee == Guarantee::lower_bound);
  CHECK_FALSE(first.converged);
  CHECK(first.assignment == second.assignment);
  CHECK(first.iterations == second.iterations);
}

TEMPLATE_TEST_CASE("Wide MAP takes empty, unconnected and fully observed graphs", "", Trws,
                   Search) {
  CHECK(TestType::map(FactorGraph()).assignment.empty());
  FactorGraph loose;
  for (const int states : {2, 2, 3}) loose.add_variable(states);
  loose.add_factor({0}, {0.0, std::log(3)});
  loose.add_factor({1}, {std::log(2), std::log(2)});
  check_brackets(TestType::map(loose), loose, std::log(6));
  const MapResult seen =
      TestType::map(all_different(3, 3), {.observations = {{0, 2}, {1, 0}, {2, 1}}});
  CHECK(seen.assignment == Assignment{2, 0, 1});
  CHECK(seen.guarantee == Guarantee::exact);
}

TEMPLATE_TEST_CASE("Wide MAP respects zeros, whatever the ties", "", Trws, Search) {
  CHECK(TestType::map(all_different(2, 2), {.observations = {{0, 0}}}).assignment ==
        Assignment{0, 1});
  for (const std::size_t size : {2, 3, 9}) {
    const FactorGraph graph = all_different(size, size);
    check_brackets(TestType::map(graph), graph, 0);
  }
  CHECK_THROWS_AS(TestType::map(all_different(2, 2), {.observations = {{0, 0}, {1, 0}}}),
                  Impossible);
  CHECK_THROWS_AS(TestType::map(all_different(5, 4)), Impossible);
}

TEST_CASE("With no allowed assignment in time, TRW-S has a bound and the search has an error") {
  const FactorGraph graph = all_different(13, 12);
  const MapResult result = trws(graph, {.max_dead_ends = 10});
  CHECK(result.log_score == forbidden);
  CHECK(result.upper_bound == 0);
  CHECK(result.guarantee == Guarantee::lower_bound);
  CHECK_THROWS_AS(search_map(graph, {.budget = {.seconds = 0.02}}), OutOfTime);
}

TEMPLATE_TEST_CASE("Wide MAP answers at the time limit and can be cancelled", "", Trws, Search) {
  const FactorGraph graph = spin_glass(Shape::grid, 15);
  const double maximum = exact_map(graph).log_score;
  for (const double seconds : {0.0, 0.01}) {
    check_brackets(TestType::map(graph, {}, {.seconds = seconds}), graph, maximum);
  }
  std::stop_source source;
  source.request_stop();
  CHECK_THROWS_AS(TestType::map(graph, {}, {.stop = source.get_token()}), Cancelled);
}

TEST_CASE("Wide MAP refuses bad options") {
  const FactorGraph graph = all_different(3, 3);
  CHECK_THROWS_WITH(trws(graph, {.max_iterations = 0}), Says("1 or more"));
  CHECK_THROWS_WITH(trws(graph, {.tolerance = -1}), Says("-1"));
  CHECK_THROWS_WITH(search_map(graph, {.budget = {.seconds = -2}}), Says("-2"));
  CHECK_THROWS_AS(search_map(graph, {.evidence = {.observations = {{3, 0}}}}), Error);
}

}  // namespace sepset::test
