#include "sepset/inference/minimum_cut.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>

#include "fields.hpp"
#include "sepset/graph/structure/generators.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/infer.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// The least energy, by Boost's push-relabel, for Potts edges and costs that are integers.
double energy_by_boost(const FactorGraph& graph) {
  using Traits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;
  struct Arc {
    long capacity = 0;
    long residual = 0;
    Traits::edge_descriptor reverse;
  };
  const std::size_t source = graph.num_variables();
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Arc>
      network(source + 2);
  const auto join = [&](std::size_t from, std::size_t to, double log_potential) {
    const auto arc = add_edge(from, to, Arc{std::lround(-log_potential)}, network).first;
    network[arc].reverse = add_edge(to, from, Arc{0, 0, arc}, network).first;
  };
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    join(scope.size() == 1 ? source : scope[0], scope.back(), table[1]);
    scope.size() == 1 ? join(scope[0], source + 1, table[0]) : join(scope[1], scope[0], table[2]);
  }
  return static_cast<double>(push_relabel_max_flow(
      network, source, source + 1, get(&Arc::capacity, network), get(&Arc::residual, network),
      get(&Arc::reverse, network), get(boost::vertex_index, network)));
}

// With repeated and reversed pairs, variables of one state, and forbidden entries.
FactorGraph random_submodular_graph(Random& random, double zeros) {
  FactorGraph graph;
  const std::size_t size = 2 + random.below(8);
  const auto entry = [&] { return random.uniform() < zeros ? forbidden : random.uniform(-2, 2); };
  for (Variable v = 0; v < size; ++v) {
    graph.add_variable(random.below(10) == 0 ? 1 : 2);
    if (graph.num_states(v) == 2)
      graph.add_factor({v}, {random.uniform(-2, 2), random.uniform(-2, 2)});
  }
  for (std::size_t k = 0; k < 2 * size; ++k) {
    const auto p = static_cast<Variable>(random.below(size));
    const auto q = static_cast<Variable>((p + 1 + random.below(size - 1)) % size);
    std::vector<double> table(graph.num_states(p) * graph.num_states(q));
    do {
      std::ranges::generate(table, entry);
    } while (table.size() == 4 && table[0] + table[3] < table[1] + table[2]);
    graph.add_factor({p, q}, table);
  }
  return graph;
}

}  // namespace

TEST_CASE("The cut matches enumeration on submodular graphs", "[cut]") {
  const auto seed = GENERATE(range(0U, 400U));
  CAPTURE(seed);
  Random random(seed);
  const FactorGraph graph = random_submodular_graph(random, seed % 2 == 0 ? 0 : 0.12);
  if (enumerate_log_partition(graph) == forbidden) {
    CHECK_THROWS_AS(minimum_cut(graph), Impossible);
    CHECK_THROWS_AS(CutSolver(graph).solve(), Impossible);
    return;
  }
  const MapResult expected = enumerate_map(graph);
  const MapResult found = minimum_cut(graph);
  CHECK(found.guarantee == Guarantee::exact);
  CHECK(found.assignment == expected.assignment);
  CHECK_THAT(found.log_score, WithinAbs(expected.log_score, 1e-12));
  CHECK(CutSolver(graph).solve() == expected.assignment);

  const Evidence evidence{.observations = {{0, expected.assignment[0]}},
                          .likelihoods = {{1, std::vector(graph.num_states(1), -1.0)}}};
  CHECK_THAT(minimum_cut(graph, {evidence}).log_score, WithinAbs(expected.log_score - 1, 1e-12));
}

TEST_CASE("The cut matches enumeration on small grids, at any scale", "[cut]") {
  const auto seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  Random random(seed);
  const double scale = std::array{1.0, 1e-4, 3e9, 1e-300, 1e300}[seed % 5];
  const GridShape shape = small_shape(random, 10);
  Field field(shape, 2, any_connectivity(random), random, 4 * scale, scale);
  if (seed % 3 == 1) field.grid.compatibility = Compatibility::matrix(2, {0.5, 3, -0.25, 1});
  if (seed % 12 == 2) field.grid.compatibility = Compatibility::matrix(2, {0, unlimited, 1, 0});
  if (seed % 2 == 0) field.grid.unary.pin(random.below(shape.pixels()), 1);

  const MapResult expected = enumerate_map(to_factor_graph(field.grid));
  const GridLabelling found = minimum_cut(field.grid);
  CHECK(found.labels == expected.assignment);
  CHECK_THAT(found.energy, WithinRel(-expected.log_score, 1e-12));
}

TEST_CASE("The cut matches Boost's maximum flow across blocks and threads", "[cut]") {
  const auto [shape, connectivity, largest_weight] =
      GENERATE(table<GridShape, Connectivity, double>({{{200, 170}, Connectivity::faces, 30},
                                                       {{390, 85}, Connectivity::corners, 12},
                                                       {{70, 50}, Connectivity::faces, 900},
                                                       {{37, 35, 26}, Connectivity::faces, 12},
                                                       {{14, 13, 12}, Connectivity::corners, 3}}));
  CAPTURE(shape.text());
  Random random(1);
  Field field(shape, 2, connectivity, random, 100, largest_weight);
  for (double& cost : field.costs) cost = std::floor(cost);
  for (double& weight : field.weights) weight = std::floor(weight);
  const FactorGraph graph = to_factor_graph(field.grid);

  const GridLabelling found = minimum_cut(field.grid, {.threads = 1});
  CHECK(found.energy == energy_by_boost(graph));
  CHECK(minimum_cut(field.grid, {.threads = 3}).labels == found.labels);
  CHECK(minimum_cut(graph, {.budget = {.threads = 3}}).assignment == found.labels);
}

TEST_CASE("Many small flows may share a hub or a long route", "[cut]") {
  const bool is_star = GENERATE(false, true);
  constexpr Variable size = 3000;
  Random random(2);
  FactorGraph graph;
  for (Variable v = 0; v < size; ++v) {
    const double cost = -static_cast<double>(random.below(9));
    graph.add_factor({graph.add_variable(2)}, {v < size / 2 ? cost : 0, v < size / 2 ? 0 : cost});
    const double weight = is_star ? -5 : -5000.0 - static_cast<double>(random.below(2000));
    if (v > 0) graph.add_factor({is_star ? 0 : v - 1, v}, {0, weight, weight, 0});
  }
  CHECK(minimum_cut(graph).log_score == -energy_by_boost(graph));
}

TEST_CASE("Small costs decide beside huge and infinite ones", "[cut][I7]") {
  const double huge = GENERATE(3e9, 1e200, unlimited);
  // Pixels 0 and 1 are tied together, and 4 is held at label 1.
  const std::vector<double> costs = {2e-4, 1e-4, 1e-4, 1.5e-4, 3e9, 3e9 + 1, 1e-4, 2e-4, huge, 0};
  const std::vector<double> weights = {1e200, 0, 0, 0, 0, 0, 2e-4, 0, 0, 0};
  const Grid grid{.unary = UnaryCosts::from_costs({costs, {5, 1}, 2}),
                  .edge_weights = {weights, {5, 1}, 2}};
  CHECK(minimum_cut(grid).labels == Assignment{1, 1, 0, 1, 1});
}

TEST_CASE("A solver that keeps its flow agrees with a fresh one", "[cut]") {
  const auto seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  Random random(seed);
  const GridShape shape{15, 9};
  Field field(shape, 2, any_connectivity(random), random, 4, 1.5);
  const std::size_t directions = field.grid.directions().size();
  CutSolver solver = seed % 2 == 0 ? CutSolver(field.grid) : CutSolver(to_factor_graph(field.grid));
  for (int round = 0; round < 40; ++round) {
    for (std::size_t k = random.below(round % 10 == 9 ? 60 : 5); k > 0; --k) {
      const auto p = static_cast<Variable>(random.below(shape.pixels() - shape.width));
      const std::array<double, 4> costs = {random.uniform(0, 8), 1e100, unlimited, 1};
      field.costs[2 * p] = random.uniform(0, 4);
      field.costs[2 * p + 1] = costs[random.below(4)];
      if (random.below(2) == 0) std::swap(field.costs[2 * p], field.costs[2 * p + 1]);
      solver.set_costs(p, field.costs[2 * p], field.costs[2 * p + 1]);

      double& down = field.weights[p * directions + 1];
      const double change = random.uniform(0, 3) - down;
      down += change;
      solver.add_pair_costs(static_cast<Variable>(p + shape.width), p,
                            {{{0, change}, {change, 0}}});
    }
    if (round == 20) solver.set_costs(field.grid.unary);
    REQUIRE(solver.solve() == minimum_cut(field.grid).labels);
  }
}

TEST_CASE("A solver recovers from impossible costs", "[cut]") {
  FactorGraph graph;
  graph.add_factor({graph.add_variable(2), graph.add_variable(2)}, {0, forbidden, forbidden, 0});
  CutSolver solver(graph);
  solver.set_costs(0, unlimited, 0);
  solver.set_costs(1, 0, unlimited);
  CHECK_THROWS_AS(solver.solve(), Impossible);
  solver.set_costs(0, 1, 0);
  CHECK(solver.solve() == Assignment{0, 0});
}

TEST_CASE("What a cut cannot take is refused before solving", "[cut][I6]") {
  Random random(0);
  Field field({3, 1}, 2, Connectivity::faces, random);
  CutSolver solver(field.grid);
  CHECK_THROWS_WITH(solver.add_pair_costs(2, 3, {}), Says("no variable 3"));
  CHECK_THROWS_WITH(solver.add_pair_costs(0, 2, {}), Says("no edge between variables 0 and 2"));
  CHECK_THROWS_AS(solver.add_pair_costs(0, 1, {{{0, -2}, {-2, 0}}}), NoGraphCut);
  CHECK_THROWS_WITH(solver.set_costs(1, 0, std::nan("")), Says("variable 1"));
  CHECK(solver.solve() == minimum_cut(field.grid).labels);

  CHECK_THROWS_AS(minimum_cut(field.grid, {.memory = 100}), OverBudget);
  CHECK_THROWS_AS(minimum_cut(field.grid, {.seconds = 0}), OutOfTime);
  std::stop_source stop;
  stop.request_stop();
  CHECK_THROWS_AS(minimum_cut(field.grid, {.stop = stop.get_token()}), Cancelled);

  field.weights[2] = -0.5;
  CHECK_THROWS_WITH(minimum_cut(field.grid), Says("(x=1, y=0)") && Says("weight -0.5"));
  CHECK_THROWS_WITH(minimum_cut(to_factor_graph(field.grid)), Says("variables 1 and 2"));
  CHECK_THROWS_WITH(minimum_cut(Field({2, 2}, 3, Connectivity::faces, random).grid),
                    Says("3 labels"));
}

TEST_CASE("The automatic method cuts where that is exact", "[cut]") {
  const auto ising = [](Interaction interaction) {
    return generate_graph({.size = 4}, {.potential = Potential::ising, .interaction = interaction});
  };
  const InferResult found = infer(ising(Interaction::attractive), {.task = Task::map});
  CHECK(found.method == Method::cut);
  CHECK(found.assignment == enumerate_map(ising(Interaction::attractive)).assignment);
  CHECK(infer(ising(Interaction::mixed), {.task = Task::map}).method == Method::exact);
  CHECK(minimum_cut(FactorGraph()).assignment.empty());
}

}  // namespace sepset::test
