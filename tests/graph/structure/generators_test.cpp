#include "sepset/graph/structure/treewidth.hpp"
#include "small_graphs.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

std::vector<double> numbers_of(const FactorGraph& graph) {
  std::vector<double> numbers;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    numbers.insert(numbers.end(), scope.begin(), scope.end());
    numbers.insert(numbers.end(), table.begin(), table.end());
  }
  return numbers;
}

std::size_t max_degree(const Network& network) {
  std::size_t most = 0;
  for (Variable v = 0; v < network.num_variables(); ++v) most = std::max(most, network.degree(v));
  return most;
}

TEST_CASE("Each shape has its number of distinct edges", "[generators]") {
  const auto [shape, edges] = GENERATE(table<Shape, std::size_t>({{Shape::chain, 11},
                                                                  {Shape::tree, 11},
                                                                  {Shape::grid, 264},
                                                                  {Shape::torus, 288},
                                                                  {Shape::k_tree, 38},
                                                                  {Shape::complete, 66},
                                                                  {Shape::regular, 24},
                                                                  {Shape::small_world, 24},
                                                                  {Shape::scale_free, 38}}));
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(name_of(shape), seed);
    const Topology topology = make_topology({.shape = shape, .size = 12, .seed = seed});
    const Network network(topology);
    CHECK(topology.edges.size() == edges);
    CHECK(network.num_edges() == edges);
    CHECK(components(network).size() == 1);
  }
}

TEST_CASE("A grid is numbered row by row", "[generators]") {
  CHECK(make_topology({.size = 2, .columns = 3}).edges ==
        std::vector<Edge>{{0, 1}, {0, 3}, {1, 2}, {1, 4}, {2, 5}, {3, 4}, {4, 5}});
}

TEST_CASE("Regular graphs and small worlds exist for every legal degree", "[generators]") {
  for (std::size_t size = 1; size <= 20; ++size) {
    for (std::size_t degree = 0; degree < size; degree += 1 + size % 2) {
      CAPTURE(size, degree);
      const Network regular(
          make_topology({.shape = Shape::regular, .size = size, .degree = degree, .seed = size}));
      CHECK(regular.num_edges() == size * degree / 2);
      CHECK(max_degree(regular) == degree);
      if (degree % 2 == 1) continue;
      const Network world(make_topology(
          {.shape = Shape::small_world, .size = size, .degree = degree, .probability = 1}));
      CHECK(world.num_edges() == size * degree / 2);
    }
  }
}

TEST_CASE("A k-tree has treewidth k", "[generators]") {
  const std::size_t k = GENERATE(1, 2, 7);
  const auto bounds =
      treewidth_bounds(generate_graph({.shape = Shape::k_tree, .size = 100, .degree = k}));
  CHECK(bounds.lower == k);
  CHECK(bounds.upper == k);
}

TEST_CASE("Random shapes follow their laws", "[generators]") {
  const auto count = [](double probability) {
    return static_cast<double>(
        Network(
            make_topology({.shape = Shape::erdos_renyi, .size = 200, .probability = probability}))
            .num_edges());
  };
  for (const double p : {0.0, 1e-300, 0.01, 0.5, 0.99, 1.0}) {
    CHECK_THAT(count(p), WithinAbs(19900 * p, 4 * std::sqrt(19900 * p * (1 - p))));
  }
  const Topology world =
      make_topology({.shape = Shape::small_world, .size = 2000, .probability = 0.25});
  const auto is_shortcut = [](Edge edge) { return (edge.second - edge.first + 2) % 2000 > 4; };
  CHECK_THAT(std::ranges::count_if(world.edges, is_shortcut), WithinAbs(1000, 110));
  // Uniform attachment would give about 25.
  CHECK(max_degree(
            Network(make_topology({.shape = Shape::scale_free, .size = 5000, .degree = 2}))) > 70);
}

TEST_CASE("Potentials have the form and sign asked for", "[generators]") {
  const auto potential = GENERATE(Potential::ising, Potential::potts, Potential::random);
  const auto interaction =
      GENERATE(Interaction::attractive, Interaction::repulsive, Interaction::mixed);
  const Topology own{3, std::vector<Edge>(60, {2, 0})};
  const FactorGraph graph = with_potentials(
      own, {.potential = potential, .interaction = interaction, .coupling = 3, .field = 0.5});
  REQUIRE(graph.num_factors() == 63);
  const auto field = graph.factor(1).log_potentials;
  CHECK(std::abs(field[0]) <= 0.5);
  CHECK((field[0] == -field[1]) == (potential == Potential::ising));
  std::size_t attractive = 0;
  double largest = 0;
  for (std::size_t f = 3; f < 63; ++f) {
    const auto t = graph.factor(f).log_potentials;
    attractive += t[0] + t[3] > t[1] + t[2] ? 1 : 0;
    largest = std::max(largest, std::abs(t[0]));
    CHECK((t[0] == t[3] && t[1] == t[2]) == (potential != Potential::random));
    CHECK((t[1] == -t[0]) == (potential == Potential::ising));
  }
  CHECK_THAT(largest, WithinAbs(2.75, 0.25));
  CHECK((attractive == 60) == (interaction == Interaction::attractive));
  CHECK((attractive == 0) == (interaction == Interaction::repulsive));
}

TEST_CASE("A seed fixes the model", "[generators]") {
  const auto make = [](std::uint64_t edges, std::uint64_t tables) {
    return numbers_of(generate_graph({.shape = Shape::regular, .seed = edges}, {.seed = tables}));
  };
  CHECK(make(1, 1) == make(1, 1));
  CHECK(make(1, 1) != make(2, 1));
  CHECK(make(1, 1) != make(1, 2));
  // The first output of SplitMix64 from 0.
  CHECK(make(0, 0)[1] ==
        static_cast<double>(static_cast<std::int64_t>(0xe220a8397b1dcdaf)) * 0x1p-63);
}

// Published experiments rest on this number, so no platform or version may change it.
TEST_CASE("Seeds keep their meaning", "[generators]") {
  std::uint64_t digest = 0;
  for (int shape = 0; shape <= static_cast<int>(Shape::scale_free); ++shape) {
    const FactorGraph graph = generate_graph(
        {.shape = static_cast<Shape>(shape), .size = 20, .seed = 7},
        {.potential = static_cast<Potential>(shape % 3), .coupling = 0.3, .seed = 7});
    for (const double number : numbers_of(graph))
      digest = 31 * std::rotl(digest, 7) + std::bit_cast<std::uint64_t>(number);
  }
  CHECK(digest == 0xc93571c6cdd3a89e);
}

TEST_CASE("Impossible and huge models are refused", "[generators]") {
  CHECK_THROWS_WITH(make_topology({.shape = Shape::chain, .size = 0}), Says("1 or more"));
  CHECK_THROWS_WITH(make_topology({.shape = Shape::torus, .size = 2}), Says("3 or more"));
  CHECK_THROWS_WITH(make_topology({.shape = Shape::regular, .size = 5, .degree = 3}), Says("even"));
  CHECK_THROWS_WITH(make_topology({.shape = Shape::k_tree, .size = 4}), Says("less than the size"));
  CHECK_THROWS_WITH(make_topology({.shape = Shape::erdos_renyi, .probability = std::nan("")}),
                    Says("from 0 to 1"));
  CHECK_THROWS_WITH(make_topology({.size = std::size_t{1} << 32}), Says("limit"));
  CHECK_THROWS_WITH(generate_graph({.size = 10'000}, {.states = 10'000}), Says("memory"));
  CHECK_THROWS_WITH(generate_graph({}, {.potential = Potential::ising, .states = 3}),
                    Says("2 states"));
  CHECK_THROWS_WITH(generate_graph({}, {.coupling = -1}), Says("coupling is -1"));
  CHECK_THROWS_WITH(with_potentials({2, {{0, 2}}}), Says("variable 2"));
}

}  // namespace
}  // namespace sepset::test
