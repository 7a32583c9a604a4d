#include "sepset/graph/structure/cliques.hpp"

#include "sepset/graph/support/error.hpp"
#include "small_graphs.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// Complete but for the edges within groups, so that a maximal clique takes one of each group.
Network multipartite(Variable size, Variable group) {
  Topology topology = make_topology({.shape = Shape::complete, .size = size});
  std::erase_if(topology.edges,
                [&](Edge edge) { return edge.first / group == edge.second / group; });
  return Network(topology);
}

TEST_CASE("The maximal cliques of two textbook graphs", "[structure]") {
  // They count from 1, which leaves 0 on its own.
  const Network diamond(Topology{5, {{1, 2}, {1, 3}, {2, 3}, {2, 4}, {3, 4}}});
  CHECK(sets_of(maximal_cliques(diamond)) == Sets{{0}, {1, 2, 3}, {2, 3, 4}});
  const Network other(Topology{7, {{1, 2}, {1, 3}, {2, 4}, {2, 5}, {2, 6}, {3, 5}, {5, 6}}});
  CHECK(sets_of(maximal_cliques(other)) == Sets{{0}, {1, 2}, {1, 3}, {2, 4}, {2, 5, 6}, {3, 5}});
}

TEST_CASE("Cliques match a trial of every set", "[structure]") {
  const auto seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  const Network network(small_topology(seed, 10));
  Sets all;
  Sets maximal;
  for (Mask mask = 1; mask < 1U << network.num_variables(); ++mask) {
    if (!is_clique(network, members(mask))) continue;
    all.push_back(members(mask));
    const Set outside = members(~mask & ((1U << network.num_variables()) - 1));
    const auto extends = [&](Variable v) { return is_clique(network, members(mask | 1U << v)); };
    if (std::ranges::none_of(outside, extends)) maximal.push_back(members(mask));
  }
  std::ranges::sort(all);
  std::ranges::sort(maximal);
  CHECK(sets_of(all_cliques(network)) == all);
  CHECK(sets_of(maximal_cliques(network)) == maximal);
}

TEST_CASE("Cliques and neighbourhoods may be wider than a word", "[structure]") {
  CHECK(maximal_cliques(multipartite(200, 1)).values().size() == 200);
  CHECK(maximal_cliques(multipartite(140, 70)).size() == 70 * 70);
  Topology topology = make_topology({.shape = Shape::complete, .size = 150});
  std::erase_if(topology.edges,
                [](Edge edge) { return edge.first < 5 && edge.second == 149 - 30 * edge.first; });
  CHECK(maximal_cliques(Network(topology)).values().size() == 32 * 145);
}

TEST_CASE("A search among 3^30 cliques can be stopped", "[structure]") {
  const Network network = multipartite(90, 3);
  const auto list = GENERATE(&all_cliques, &maximal_cliques);
  CHECK(maximal_cliques(multipartite(15, 3), {.max_cliques = 243}).size() == 243);
  CHECK_THROWS_WITH(list(network, {.max_cliques = 100}), Says("more than 100 cliques"));
  CHECK_THROWS_WITH(list(network, {.budget = {.memory = 10'000}}), Says("10 kB"));
  CHECK_THROWS_WITH(list(network, {.budget = {.seconds = 0}}), Says("time ran out"));

  const auto search = GENERATE(&for_each_clique, &for_each_maximal_clique);
  std::stop_source source;
  const auto cancel = [&](std::span<const Variable>) {
    source.request_stop();
    return true;
  };
  CHECK_THROWS_AS(search(network, cancel, {.stop = source.get_token()}), Cancelled);
  CHECK_FALSE(search(network, [](std::span<const Variable>) { return false; }, {}));
}

}  // namespace
}  // namespace sepset::test
