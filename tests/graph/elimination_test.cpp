#include "sepset/graph/structure/elimination.hpp"

#include <set>

#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

// The definition, played out on sets.
std::vector<std::set<Variable>> cliques_by_hand(const FactorGraph& graph,
                                                const std::vector<Variable>& order) {
  std::vector<std::set<Variable>> joined(graph.num_variables());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto scope = graph.factor(f).scope;
    for (const Variable v : scope) joined[v].insert(scope.begin(), scope.end());
  }
  std::vector<std::set<Variable>> cliques;
  for (const Variable v : order) {
    joined[v].insert(v);
    const auto& clique = cliques.emplace_back(joined[v]);
    for (const Variable u : clique) {
      joined[u].insert(clique.begin(), clique.end());
      joined[u].erase(v);
    }
  }
  return cliques;
}

FactorGraph square_grid(Variable side) {
  FactorGraph graph;
  const auto table = graph.add_table(std::vector{1.0, 0.0, 0.0, 1.0});
  for (Variable v = 0; v < side * side; ++v) {
    graph.add_variable(2);
    if (v % side > 0) graph.add_factor({v - 1, v}, table);
    if (v >= side) graph.add_factor({v - side, v}, table);
  }
  return graph;
}

}  // namespace

TEST_CASE("An order's cliques and costs are those of the definition", "[graph]") {
  const auto seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  const auto graph = random_tangle(seed, {.variables = 40, .factors = 20 + seed}).graph;
  const auto found =
      find_elimination_order(graph, {.min_steps = 2e5, .last = {7, 3}, .seed = seed});
  CHECK(std::set(found.variables.end() - 2, found.variables.end()) == std::set<Variable>{3, 7});

  auto shuffled = found.variables;
  Random(seed).shuffle(std::span(shuffled));
  for (const EliminationOrder& order : {found, measure_order(graph, shuffled)}) {
    const auto expected = cliques_by_hand(graph, order.variables);
    const auto cliques = elimination_cliques(graph, order.variables);
    double total = 0;
    std::size_t largest = 0;
    for (std::size_t k = 0; k < expected.size(); ++k) {
      REQUIRE(std::set(cliques[k].begin(), cliques[k].end()) == expected[k]);
      double table = 1;
      for (const Variable v : expected[k]) table *= static_cast<double>(graph.num_states(v));
      total += table;
      largest = std::max(largest, expected[k].size());
    }
    CHECK(order.width == largest - 1);
    CHECK_THAT(order.total_tables, WithinRel(total, 1e-12));
  }
}

TEST_CASE("The search finds the treewidth of a grid, which min-fill alone misses", "[graph]") {
  CHECK(find_elimination_order(square_grid(20), {.max_steps = 2e7}).width <= 21);
  CHECK(find_elimination_order(square_grid(70), {.max_steps = 1e6}).width == 70);
}

TEST_CASE("An order must list every variable once", "[graph]") {
  CHECK_THROWS_WITH(measure_order(square_grid(2), {0, 1, 1, 2}), Says("variable 1 twice"));
  CHECK_THROWS_WITH(measure_order(square_grid(2), {0, 1, 2}), Says("lists 3 variables"));
}

}  // namespace sepset::test
