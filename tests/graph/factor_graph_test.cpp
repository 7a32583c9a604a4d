#include "sepset/graph/factor_graph.hpp"

#include <cmath>

#include "sepset/graph/evidence.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

FactorGraph two_by_three() {
  FactorGraph graph;
  const Variable a = graph.add_variable(2);
  const Variable b = graph.add_variable(3);
  graph.add_factor({a, b}, {1, 2, 3, 4, 5, forbidden});
  return graph;
}

}  // namespace

TEST_CASE("The last variable of a scope runs fastest") {
  FactorGraph graph = two_by_three();
  CHECK(graph.log_score(Assignment{0, 1}) == 2);
  CHECK(graph.log_score(Assignment{1, 0}) == 4);
  CHECK(graph.log_score(Assignment{1, 2}) == forbidden);

  const std::size_t reversed = graph.add_factor({1, 0}, {10, 20, 30, 40, 50, 60});
  CHECK(graph.entry(reversed, Assignment{0, 1}) == 2);
  CHECK(graph.log_score(Assignment{0, 1}) == 32);
}

TEST_CASE("Factors share a table, and a factor with no variables is a constant") {
  FactorGraph graph;
  const auto table = graph.add_table(std::vector{1.0, 10.0});
  graph.add_factor({graph.add_variable(2)}, table);
  graph.add_factor({graph.add_variable(2)}, table);
  graph.add_factor({}, std::vector{100.0});
  CHECK(graph.factor(0).log_potentials.data() == graph.factor(1).log_potentials.data());
  CHECK(graph.log_score(Assignment{0, 1}) == 111);
}

TEST_CASE("A malformed factor is refused and leaves the graph as it was") {
  FactorGraph graph = two_by_three();
  CHECK_THROWS_WITH(graph.add_variable(0), Says("0 states"));
  CHECK_THROWS_WITH(graph.add_factor({0, 1}, {1, 2, 3, 4}), Says("4 entries") && Says("6 joint"));
  CHECK_THROWS_WITH(graph.add_factor({2}, {1, 2}), Says("variable 2"));
  CHECK_THROWS_WITH(graph.add_factor({0, 0}, {1, 2, 3, 4}), Says("twice"));
  CHECK_THROWS_WITH(graph.add_factor({0}, {1, std::nan("")}), Says("entry 1") && Says("nan"));
  CHECK_THROWS_WITH(graph.add_factor({0}, {-forbidden, 1}), Says("entry 0") && Says("inf"));
  CHECK_THROWS_WITH(graph.add_factor({0}, FactorGraph::Table{99}), Says("another graph"));
  CHECK(graph.num_variables() == 2);
  CHECK(graph.num_factors() == 1);
  CHECK(graph.log_score(Assignment{0, 1}) == 2);
}

TEST_CASE("An assignment must fit the graph") {
  CHECK_THROWS_WITH(two_by_three().log_score(Assignment{0}), Says("2 variables"));
  CHECK_THROWS_WITH(two_by_three().log_score(Assignment{0, 3}), Says("state 3"));
}

TEST_CASE("An observation forbids the other states, and a likelihood weighs them") {
  const FactorGraph graph = with_evidence(
      two_by_three(), {.observations = {{0, 1}}, .likelihoods = {{1, {-0.5, -1, 0}}}});
  CHECK(graph.log_score(Assignment{0, 0}) == forbidden);
  CHECK(graph.log_score(Assignment{1, 0}) == 3.5);
  CHECK(graph.log_score(Assignment{1, 1}) == 4);
}

TEST_CASE("Evidence must fit the graph") {
  const FactorGraph graph = two_by_three();
  CHECK_THROWS_WITH(with_evidence(graph, {.observations = {{2, 0}}}), Says("variable 2"));
  CHECK_THROWS_WITH(with_evidence(graph, {.observations = {{0, 2}}}), Says("only 2 states"));
  CHECK_THROWS_WITH(with_evidence(graph, {.likelihoods = {{1, {0, 0}}}}), Says("has 3 states"));
}

}  // namespace sepset::test
