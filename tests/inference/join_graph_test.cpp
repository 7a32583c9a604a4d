#include "sepset/inference/join_graph.hpp"

#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/exact.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {

TEST_CASE("A join graph with room enough is exact", "[join]") {
  const auto seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_tangle(seed, {.strength = seed % 4 == 0 ? 400.0 : 1.0});
  const MarginalsResult expected = enumerate_marginals(with_evidence(graph, evidence));
  const auto engine = seed % 2 == 0 ? join_graph_propagation : weighted_mini_buckets;
  const JoinGraphResult result = engine(graph, {.evidence = evidence, .factor_marginals = true});
  CHECK(result.guarantee == Guarantee::exact);
  CHECK_THAT(result.log_partition, WithinAbs(expected.log_partition, 1e-9));
  CHECK(max_abs_difference(result.variables, expected.variables) < 1e-9);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    REQUIRE(max_abs_difference(result.factors[f], expected.factors[f]) < 1e-9);
  }
}

TEST_CASE("Weighted mini-buckets bound log Z, and iterating tightens the bound", "[join]") {
  const auto seed = GENERATE(range(0U, 30U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_tangle(
      seed,
      {.variables = 20, .factors = 50, .zeros = 0.05, .strength = seed % 3 == 0 ? 200.0 : 1.0});
  JoinGraphOptions options{.evidence = evidence, .max_table = 9, .max_iterations = 1};
  const JoinGraphResult first = weighted_mini_buckets(graph, options);
  options.max_iterations = 15;
  const JoinGraphResult later = weighted_mini_buckets(graph, options);
  CHECK(later.guarantee == Guarantee::upper_bound);
  CHECK(later.log_partition < first.log_partition);
  CHECK(later.log_partition >= exact_log_partition(graph, {.evidence = evidence}) - 1e-9);
}

TEST_CASE("With clusters of one edge, join-graph propagation is loopy BP", "[join]") {
  FactorGraph triangle;
  for (Variable v = 0; v < 3; ++v) triangle.add_variable(2);
  const double two = std::log(2);
  for (Variable v = 0; v < 3; ++v) triangle.add_factor({v, (v + 1) % 3}, {two, 0, 0, two});
  const JoinGraphResult result = join_graph_propagation(triangle, {.max_table = 4});
  CHECK(result.guarantee == Guarantee::estimate);
  CHECK(result.converged);
  CHECK_THAT(std::exp(result.log_partition), WithinAbs(27, 1e-9));
}

TEST_CASE("More memory gives a better join graph, on any number of threads", "[join]") {
  const FactorGraph graph =
      random_tangle(5, {.variables = 60, .factors = 170, .max_states = 2, .zeros = 0}).graph;
  const MarginalsResult expected = exact_marginals(graph);
  const auto solve = [&](std::size_t memory, std::size_t threads) {
    return join_graph_propagation(graph, {.budget = {.memory = memory, .threads = threads}});
  };
  const JoinGraphResult small = solve(40'000, 1);
  const JoinGraphResult large = solve(1'500'000, 1);
  REQUIRE(large.guarantee == Guarantee::estimate);
  CHECK(max_abs_difference(large.variables, expected.variables) <
        max_abs_difference(small.variables, expected.variables) / 2);
  CHECK_THAT(large.log_partition, WithinAbs(expected.log_partition, 0.02));
  CHECK(max_abs_difference(solve(1'500'000, 3).variables, large.variables) < 1e-9);
  CHECK_THROWS_WITH(solve(100, 1), Says("of memory"));
}

TEST_CASE("Importance sampling lands within its stated errors", "[join]") {
  const auto seed = GENERATE(range(0U, 10U));
  CAPTURE(seed);
  const auto [graph, evidence] =
      random_tangle(seed, {.variables = 20, .factors = 50, .zeros = 0.03});
  const MarginalsResult expected = exact_marginals(graph, {.evidence = evidence});
  const ImportanceResult result = importance_sampling(graph, {.evidence = evidence,
                                                              .budget = {.threads = 1 + seed % 3},
                                                              .max_table = 27,
                                                              .samples = 10'000,
                                                              .seed = seed});
  REQUIRE(result.converged);
  CHECK(result.upper_bound >= expected.log_partition - 1e-9);
  CHECK_THAT(result.log_partition,
             WithinAbs(expected.log_partition, 1e-9 + 4 * result.log_partition_error));
  for (std::size_t k = 0; k < expected.variables.values().size(); ++k) {
    const double error = result.standard_errors.values()[k];
    REQUIRE(error < 0.03);
    REQUIRE_THAT(result.variables.values()[k],
                 WithinAbs(expected.variables.values()[k], 1e-3 + 4.5 * error));
  }
}

}  // namespace sepset::test
