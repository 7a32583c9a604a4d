#include <numeric>

#include "small_graphs.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

Dag random_dag(std::uint64_t seed) {
  Topology arcs = small_topology(seed);
  Set names(arcs.num_variables);
  std::iota(names.begin(), names.end(), 0);
  Random(seed).shuffle(std::span(names));
  for (Edge& arc : arcs.edges) arc = {names[arc.first], names[arc.second]};
  return Dag(arcs);
}

Mask with_ancestors(const Dag& dag, Mask set) {
  for (std::size_t round = 0; round < dag.num_variables(); ++round) {
    for (const Variable v : members(set)) set |= mask_of(dag.parents(v));
  }
  return set;
}

// Lauritzen's criterion: separation in the moral graph of the ancestors.
bool d_separates(const Dag& dag, const Independence& statement) {
  Topology arcs{dag.num_variables()};
  const Mask named =
      mask_of(statement.first) | mask_of(statement.second) | mask_of(statement.given);
  for (const Variable v : members(with_ancestors(dag, named))) {
    for (const Variable parent : dag.parents(v)) arcs.edges.push_back({parent, v});
  }
  return separates(moralise(Dag(arcs)), statement);
}

void check_ends(const Set& path, const Independence& statement) {
  CHECK(has(statement.first, path.front()));
  CHECK(has(statement.second, path.back()));
  CHECK(members(mask_of(path)).size() == path.size());
}

TEST_CASE("Separation, components and blankets match a flood fill", "[structure]") {
  const auto seed = GENERATE(range(0U, 100U));
  CAPTURE(seed);
  const Network network(small_topology(seed));
  for (const Set& part : sets_of(components(network)))
    CHECK(members(reach(network, 1U << part[0], ~0U)) == part);
  CHECK(components(network).values().size() == network.num_variables());

  Random random(seed);
  for (int trial = 0; trial < 20; ++trial) {
    const Independence statement = statement_of(random.below(1 << 20), network.num_variables());
    Mask around = 0;
    for (const Variable v : statement.first) around |= mask_of(network.neighbours(v));
    CHECK(markov_blanket(network, statement.first) == members(around & ~mask_of(statement.first)));

    const Set path = separation(network, statement).path;
    REQUIRE(path.empty() == separates(network, statement));
    if (path.empty()) continue;
    check_ends(path, statement);
    CHECK((mask_of(path) & mask_of(statement.given)) == 0);
    for (std::size_t k = 1; k < path.size(); ++k) CHECK(network.adjacent(path[k - 1], path[k]));
  }
}

TEST_CASE("D-separation matches the moral criterion, and its path is open", "[structure]") {
  const auto seed = GENERATE(range(0U, 200U));
  CAPTURE(seed);
  const Dag dag = random_dag(seed);
  Random random(seed);
  for (int trial = 0; trial < 20; ++trial) {
    Independence statement = statement_of(random.below(1 << 20), dag.num_variables());
    if (trial % 2 == 0 && statement.first.size() > 1) statement.first.resize(1);
    const Set path = d_separation(dag, statement).path;
    REQUIRE(path.empty() == d_separates(dag, statement));
    if (path.empty()) continue;
    check_ends(path, statement);
    const Set opening = members(with_ancestors(dag, mask_of(statement.given)));
    for (std::size_t k = 1; k < path.size(); ++k) {
      const auto parents = dag.parents(path[k]);
      CHECK((has(parents, path[k - 1]) || has(dag.children(path[k]), path[k - 1])));
      const bool collider =
          k + 1 < path.size() && has(parents, path[k - 1]) && has(parents, path[k + 1]);
      CHECK((collider ? has(opening, path[k]) : !has(statement.given, path[k])));
    }
  }
}

TEST_CASE("The arcs of a Bayesian network come from its scopes", "[structure]") {
  NamedGraph named{.directed = true};
  for (int v = 0; v < 4; ++v) named.graph.add_variable(1);
  named.graph.add_factor({3, 2, 1}, {0.0});
  named.graph.add_factor({1, 0}, {0.0});
  const Dag dag(named);
  CHECK(mask_of(dag.parents(1)) == 0b1100);
  CHECK(mask_of(dag.children(1)) == 0b0001);
  CHECK(dag.topological_order().back() == 0);
  CHECK(moralise(dag) == Network(named.graph));
  CHECK(d_separation(dag, {{2}, {3}, {}}).separated());
  CHECK(d_separation(dag, {{2}, {3}, {0}}).path == Set{2, 1, 3});

  CHECK_THROWS_WITH(d_separation(dag, {{2}, {3}, {3}}), Says("disjoint"));
  CHECK_THROWS_WITH(d_separation(dag, {{2}, {4}, {}}), Says("no variable 4"));
  named.graph.add_factor({0, 3}, {0.0});
  CHECK_THROWS_WITH(Dag(named), Says("cycle"));
  named.directed = false;
  CHECK_THROWS_WITH(Dag(named), Says("no arcs"));
  CHECK_THROWS_WITH(Network(Topology{2, {{1, 1}}}), Says("itself"));
}

}  // namespace
}  // namespace sepset::test
