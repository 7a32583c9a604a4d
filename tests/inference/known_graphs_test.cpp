// Small graphs whose answers can be worked out on paper.

#include <cmath>

#include "sepset/graph/evidence.hpp"
#include "sepset/inference/chain_bp.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

struct Weights {
  std::vector<Variable> scope;
  std::vector<double> table;  // Not logs.
};

FactorGraph binary_graph(std::size_t num_variables, const std::vector<Weights>& factors) {
  FactorGraph graph;
  for (std::size_t v = 0; v < num_variables; ++v) graph.add_variable(2);
  for (auto [scope, table] : factors) {
    for (double& weight : table) weight = std::log(weight);
    graph.add_factor(scope, table);
  }
  return graph;
}

auto is_log_of(double z) { return WithinAbs(std::log(z), 1e-12); }

struct Enumeration {
  static auto marginals(const FactorGraph& graph) { return enumerate_marginals(graph); }
  static auto map(const FactorGraph& graph) { return enumerate_map(graph); }
};

struct ChainBp {
  static auto marginals(const FactorGraph& graph) { return chain_bp(graph); }
  static auto map(const FactorGraph& graph) { return viterbi(graph); }
};

struct LoopyBp {
  static auto marginals(const FactorGraph& graph) {
    return loopy_bp(graph, {.factor_marginals = true});
  }
  static auto map(const FactorGraph& graph) { return max_product_bp(graph); }
};

struct Exact {
  static auto marginals(const FactorGraph& graph) {
    return exact_marginals(graph, {.factor_marginals = true});
  }
  static auto map(const FactorGraph& graph) { return exact_map(graph); }
};

}  // namespace

TEMPLATE_TEST_CASE("Unconnected variables, and one with no factor", "", Enumeration, ChainBp,
                   LoopyBp, Exact) {
  FactorGraph graph = binary_graph(2, {{{0}, {1, 3}}, {{1}, {2, 2}}});
  graph.add_variable(3);
  const MarginalsResult result = TestType::marginals(graph);
  CHECK_THAT(result.log_partition, is_log_of(48));
  CHECK(result.guarantee == Guarantee::exact);
  CHECK(max_abs_difference(result.variables[0], {0.25, 0.75}) < 1e-12);
  CHECK(max_abs_difference(result.variables[2], std::vector(3, 1.0 / 3)) < 1e-12);
}

TEMPLATE_TEST_CASE("Impossible evidence is an error, not NaN", "", Enumeration, ChainBp, LoopyBp,
                   Exact) {
  const FactorGraph graph =
      with_evidence(binary_graph(2, {{{0, 1}, {1, 0, 0, 1}}}), {.observations = {{0, 0}, {1, 1}}});
  CHECK(enumerate_log_partition(graph) == forbidden);
  CHECK_THROWS_WITH(TestType::marginals(graph), Says("impossible evidence"));
  CHECK_THROWS_AS(TestType::map(graph), Impossible);
}

TEMPLATE_TEST_CASE("Zeros leave one assignment with all the mass", "", Enumeration, ChainBp,
                   LoopyBp, Exact) {
  const FactorGraph graph = binary_graph(2, {{{0}, {1, 0}}, {{0, 1}, {0, 1, 1, 0}}});
  CHECK(max_abs_difference(TestType::marginals(graph).factors[1], {0, 1, 0, 0}) == 0);
  CHECK(TestType::map(graph).assignment == Assignment{0, 1});
}

TEMPLATE_TEST_CASE("Ties never yield an impossible assignment", "", Enumeration, ChainBp, LoopyBp,
                   Exact) {
  const MapResult best = TestType::map(binary_graph(2, {{{0, 1}, {0, 1, 1, 0}}}));
  CHECK(best.assignment[0] != best.assignment[1]);
  CHECK(best.log_score == 0);
}

TEMPLATE_TEST_CASE("Evidence gives posteriors and is part of log Z", "", Enumeration, ChainBp,
                   LoopyBp, Exact) {
  const FactorGraph graph = binary_graph(2, {{{0, 1}, {1, 2, 3, 4}}});
  const auto given = [&](const Evidence& evidence) {
    return TestType::marginals(with_evidence(graph, evidence));
  };
  CHECK_THAT(given({}).variables[0][0], WithinAbs(0.3, 1e-12));
  CHECK_THAT(given({.observations = {{0, 1}}}).variables[1][1], WithinAbs(4.0 / 7, 1e-12));
  CHECK_THAT(given({.observations = {{0, 1}, {1, 0}}}).log_partition, is_log_of(3));
  CHECK_THAT(given({.likelihoods = {{0, {0, std::log(0.5)}}}}).log_partition, is_log_of(6.5));
}

TEST_CASE("A triangle and a star are enumerated, and are not chains") {
  const std::vector<double> agree{2, 1, 1, 2};
  const auto triangle = binary_graph(3, {{{0, 1}, agree}, {{1, 2}, agree}, {{0, 2}, agree}});
  const auto star =
      binary_graph(4, {{{0, 1}, {1, 2, 3, 4}}, {{0, 2}, {2, 1, 1, 1}}, {{0, 3}, {1, 1, 1, 5}}});
  CHECK_THAT(enumerate_log_partition(triangle), is_log_of(28));
  CHECK_THAT(enumerate_log_partition(star), is_log_of(102));
  CHECK_THAT(exact_log_partition(triangle), is_log_of(28));
  CHECK_THAT(exact_marginals(star).log_partition, is_log_of(102));
  CHECK_THROWS_WITH(chain_bp(triangle), Says("not a chain"));
  CHECK_THROWS_WITH(viterbi(star), Says("not a chain"));
}

TEST_CASE("2,000 tiny factors do not underflow, and are too many to enumerate") {
  std::vector<Weights> factors(2000);
  for (Variable v = 0; v < factors.size(); ++v) factors[v] = {{v}, {0.001, 0.001}};
  const FactorGraph graph = binary_graph(factors.size(), factors);
  CHECK_THAT(chain_bp(graph).log_partition, WithinAbs(-12429.216, 1e-3));
  CHECK_THAT(exact_log_partition(graph), WithinAbs(-12429.216, 1e-3));
  CHECK_THAT(loopy_bp(graph).log_partition, WithinAbs(-12429.216, 1e-3));
  CHECK_THAT(mean_field(graph).log_partition, WithinAbs(-12429.216, 1e-3));
  CHECK_THROWS_WITH(enumerate_log_partition(graph), Says("limited to"));
}

TEST_CASE("The local engines handle a graph with no variables, or with all observed") {
  CHECK(loopy_bp(FactorGraph()).log_partition == 0);
  CHECK(max_product_bp(FactorGraph()).assignment.empty());
  CHECK(mean_field(FactorGraph()).variables.empty());
  const FactorGraph graph = binary_graph(2, {{{0, 1}, {1, 2, 3, 4}}});
  const Evidence all{.observations = {{0, 1}, {1, 0}}};
  CHECK_THAT(tree_reweighted_bp(graph, {.evidence = all}).log_partition, is_log_of(3));
  CHECK_THAT(mean_field(graph, {.evidence = all}).log_partition, is_log_of(3));
}

TEST_CASE("Enumeration handles a graph with no variables, and breaks ties in order") {
  CHECK(enumerate_log_partition(FactorGraph()) == 0);
  CHECK(enumerate_marginals(FactorGraph()).variables.empty());
  CHECK(enumerate_map(binary_graph(2, {{{0, 1}, {0, 1, 1, 0}}})).assignment == Assignment{0, 1});
}

TEST_CASE("Enumeration keeps to its limit and can be cancelled") {
  const FactorGraph graph = binary_graph(4, {});
  CHECK_THROWS_WITH(enumerate_map(graph, {.max_assignments = 15}), Says("16 assignments"));
  std::stop_source source;
  source.request_stop();
  CHECK_THROWS_AS(enumerate_marginals(graph, {.budget = {.stop = source.get_token()}}), Cancelled);
}

}  // namespace sepset::test
