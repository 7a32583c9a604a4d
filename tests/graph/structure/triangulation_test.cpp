#include <numeric>

#include "sepset/graph/structure/chordality.hpp"
#include "sepset/graph/structure/clique_tree.hpp"
#include "sepset/graph/structure/cliques.hpp"
#include "sepset/graph/structure/colouring.hpp"
#include "sepset/graph/structure/treewidth.hpp"
#include "small_graphs.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

// The best order for each set of variables that go first (Bodlaender and others, 2006).
std::size_t exact_treewidth(const Network& network) {
  std::vector<std::size_t> widths(1U << network.num_variables(), network.num_variables());
  widths[0] = 0;
  for (Mask gone = 1; gone < widths.size(); ++gone) {
    for (const Variable v : members(gone)) {
      Mask around = 0;
      for (const Variable u : members(reach(network, 1U << v, gone)))
        around |= mask_of(network.neighbours(u));
      const std::size_t degree = std::popcount(around & ~gone);
      widths[gone] = std::min(widths[gone], std::max(widths[gone ^ 1U << v], degree));
    }
  }
  return widths.back();
}

std::size_t count_colours(const Network& network) {
  const auto [colours, classes] = colour_variables(network);
  const auto clashes = [&found = colours](Edge edge) {
    return found[edge.first] == found[edge.second];
  };
  CHECK(std::ranges::none_of(network.topology().edges, clashes));
  Sets expected(classes.size());
  for (Variable v = 0; v < network.num_variables(); ++v) expected.at(colours.at(v)).push_back(v);
  CHECK(sets_of(classes) == expected);
  return classes.size();
}

TEST_CASE("Chordality comes with its proof", "[structure]") {
  const auto seed = GENERATE(range(0U, 400U));
  CAPTURE(seed);
  const Network network(small_topology(seed, 12));
  const auto [order, cycle] = chordality(network);
  if (cycle.empty()) {
    CHECK(triangulate(with_potentials(network.topology()), order) == network);
    return;
  }
  CHECK(members(mask_of(cycle)).size() == cycle.size());
  CHECK(cycle.size() >= 4);
  CHECK(edges_within(network, cycle) == cycle.size());
  for (std::size_t k = 0; k < cycle.size(); ++k)
    CHECK(network.adjacent(cycle[k], cycle[(k + 1) % cycle.size()]));
}

TEST_CASE("Any order gives a junction tree of a triangulation", "[structure]") {
  const auto seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  const FactorGraph graph = random_tangle(seed, {.variables = 14, .factors = 4 + seed % 20}).graph;
  Set order(graph.num_variables());
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(std::span(order));
  const Network network(graph);
  const Network filled = triangulate(graph, order);
  CHECK(chordality(filled).chordal());
  CHECK(std::ranges::includes(filled.topology().edges, network.topology().edges));
  CHECK(count_colours(filled) == measure_order(graph, order).width + 1);

  const CliqueTree tree = clique_tree(graph, order);
  Sets cliques = sets_of(tree.cliques);
  Mask seen = 0;
  for (std::size_t c = 0; c < cliques.size(); ++c) {
    const bool is_root = tree.parents[c] == CliqueTree::no_parent;
    REQUIRE((is_root || tree.parents[c] < c));
    const Mask shared = mask_of(cliques[c]) & (is_root ? 0 : mask_of(cliques[tree.parents[c]]));
    CHECK(sets_of(tree.sepsets)[c] == members(shared));
    CHECK((mask_of(cliques[c]) & seen) == shared);  // The running intersection property.
    seen |= mask_of(cliques[c]);
  }
  CHECK(std::ranges::count(tree.parents, CliqueTree::no_parent) == std::ssize(components(network)));
  std::ranges::sort(cliques);
  CHECK(cliques == sets_of(maximal_cliques(filled)));
}

TEST_CASE("Treewidth bounds fall on their sides", "[structure]") {
  const auto seed = GENERATE(range(0U, 60U));
  CAPTURE(seed);
  const FactorGraph graph = random_tangle(seed, {.variables = 9, .factors = 5 + seed / 2}).graph;
  const std::size_t width = exact_treewidth(Network(graph));
  const TreewidthBounds bounds = treewidth_bounds(graph);
  CHECK(bounds.lower <= width);
  CHECK(bounds.lower + 1 >= width);
  CHECK(bounds.upper >= width);
  CHECK(bounds.upper <= width + 1);
}

TEST_CASE("Contraction sees more than degrees do", "[structure]") {
  const Network grid(make_topology({.size = 10}));
  CHECK(degeneracy(grid).value == 2);
  CHECK(treewidth_lower_bound(grid) >= 4);
}

TEST_CASE("Colourings are proper, and two colours serve a bipartite graph", "[structure]") {
  const auto seed = GENERATE(range(0U, 50U));
  CAPTURE(seed);
  Topology topology = small_topology(seed, 40);
  CHECK(count_colours(Network(topology)) <=
        std::max<std::size_t>(3, degeneracy(Network(topology)).value + 1));
  std::erase_if(topology.edges,
                [](Edge edge) { return (edge.first % 3 == 0) == (edge.second % 3 == 0); });
  CHECK(count_colours(Network(topology)) <= 2);
}

TEST_CASE("The empty graph has an empty structure", "[structure]") {
  const FactorGraph graph;
  const Network network(graph);
  CHECK(components(network).empty());
  CHECK(maximal_cliques(network).empty());
  CHECK(chordality(network).chordal());
  CHECK(count_colours(network) == 0);
  CHECK(treewidth_bounds(graph).upper == 0);
  CHECK(treewidth_lower_bound(network) == 0);
  CHECK(clique_tree(graph, {}).cliques.empty());
}

}  // namespace
}  // namespace sepset::test
