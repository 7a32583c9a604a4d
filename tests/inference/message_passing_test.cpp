// Loopy, tree and tree-reweighted belief propagation, and mean field.

#include <cmath>

#include "inference/plain_bp.hpp"
#include "sepset/graph/structure/generators.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"
#include "sepset/inference/tree_bp.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

Budget one_thread() { return {.threads = 1}; }

double distance(const Marginals& a, const Marginals& b) {
  return max_abs_difference(a.values(), b.values());
}

// A tangle without the factors that would close a cycle. With `ties`, entries are whole numbers.
Tangle random_forest(std::uint64_t seed, double strength, bool ties = false) {
  const Tangle tangle = random_tangle(seed, {.max_states = 4, .strength = strength});
  Tangle forest{.evidence = tangle.evidence};
  std::vector<Variable> tree_of(tangle.graph.num_variables());
  for (Variable v = 0; v < tangle.graph.num_variables(); ++v) {
    tree_of[v] = forest.graph.add_variable(tangle.graph.num_states(v));
  }
  for (std::size_t f = 0; f < tangle.graph.num_factors(); ++f) {
    const auto [scope, log_potentials] = tangle.graph.factor(f);
    std::vector<Variable> trees;
    trees.reserve(scope.size());
    for (const Variable v : scope) trees.push_back(tree_of[v]);
    std::ranges::sort(trees);
    if (std::ranges::adjacent_find(trees) != trees.end()) continue;
    for (const Variable tree : trees) std::ranges::replace(tree_of, tree, trees[0]);
    std::vector<double> table(log_potentials.begin(), log_potentials.end());
    for (double& entry : table) entry = ties ? std::round(entry) : entry;
    forest.graph.add_factor(scope, table);
  }
  return forest;
}

FactorGraph grid(std::size_t side, std::size_t states, double coupling = 0.5) {
  return generate_graph({.size = side},
                        {.potential = Potential::random, .states = states, .coupling = coupling});
}

// Several graphs side by side with the same scopes, so that vector lanes run across them.
FactorGraph copies_of(const FactorGraph& graph, std::size_t count, std::uint64_t seed) {
  Random random(seed);
  FactorGraph copies;
  for (std::size_t copy = 0; copy < count; ++copy) {
    const auto first = static_cast<Variable>(copies.num_variables());
    for (Variable v = 0; v < graph.num_variables(); ++v) copies.add_variable(graph.num_states(v));
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      std::vector<Variable> scope(graph.factor(f).scope.begin(), graph.factor(f).scope.end());
      std::vector<double> table(graph.factor(f).log_potentials.begin(),
                                graph.factor(f).log_potentials.end());
      for (Variable& v : scope) v += first;
      for (double& entry : table) entry += random.uniform(-0.2, 0.2);
      copies.add_factor(scope, table);
    }
  }
  return copies;
}

FactorGraph triangle(const std::vector<double>& table) {
  FactorGraph graph;
  for (int v = 0; v < 3; ++v) graph.add_variable(2);
  for (Variable v = 0; v < 3; ++v) graph.add_factor({v, (v + 1) % 3}, table);
  return graph;
}

}  // namespace

TEST_CASE("Belief propagation is exact on forests") {
  const auto seed = GENERATE(range(0U, 40U));
  const double strength = GENERATE(1.0, 2000.0);
  CAPTURE(seed, strength);
  const auto [graph, evidence] = random_forest(seed, strength);
  const MarginalsResult expected = enumerate_marginals(with_evidence(graph, evidence));
  const LoopyBpOptions options{.evidence = evidence, .factor_marginals = true};
  for (const MarginalsResult& result : std::vector<MarginalsResult>{
           tree_bp(graph, {.evidence = evidence, .factor_marginals = true}),
           loopy_bp(graph, options), tree_reweighted_bp(graph, options)}) {
    CHECK(result.guarantee == Guarantee::exact);
    CHECK(result.converged);
    CHECK_THAT(result.log_partition, WithinAbs(expected.log_partition, 1e-9));
    CHECK(distance(result.variables, expected.variables) < 1e-9);
    REQUIRE(result.factors.size() == graph.num_factors());
    CHECK(max_abs_difference(result.factors.values(), expected.factors.values().first(
                                                          result.factors.values().size())) < 1e-9);
  }
}

TEST_CASE("Max-product finds a best assignment of a forest despite ties and zeros") {
  const auto seed = GENERATE(range(0U, 60U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_forest(seed, 0.8, true);
  const FactorGraph posterior = with_evidence(graph, evidence);
  const MapResult result = tree_map(graph, {.evidence = evidence});
  CHECK(result.guarantee == Guarantee::exact);
  CHECK_THAT(result.log_score, WithinAbs(enumerate_map(posterior).log_score, 1e-9));
  CHECK_THAT(result.log_score, WithinAbs(posterior.log_score(result.assignment), 1e-9));
}

TEST_CASE("A cycle is refused by tree BP, unless evidence cuts it") {
  const FactorGraph graph = triangle({std::log(2), 0, 0, std::log(2)});
  CHECK_THROWS_WITH(tree_bp(graph), Says("factor 2 closes a cycle"));
  CHECK_THROWS_WITH(tree_map(graph), Says("not a tree"));
  CHECK_THAT(tree_bp(graph, {.evidence = {.observations = {{0, 1}}}}).log_partition,
             WithinAbs(std::log(14), 1e-12));

  const LoopyBpResult loopy = loopy_bp(graph);
  CHECK_THAT(loopy.log_partition, WithinAbs(std::log(27), 1e-9));
  CHECK(loopy.guarantee == Guarantee::estimate);
  CHECK(loopy.converged);
}

TEST_CASE("The parallel schedule follows the textbook equations step by step") {
  const auto seed = GENERATE(range(0U, 8U));
  const double strength = GENERATE(1.0, 30.0, 900.0);
  CAPTURE(seed, strength);
  const TangleOptions shape{.variables = 6,
                            .factors = 8,
                            .max_states = seed < 6 ? 2U + seed / 2 : 18U,
                            .max_arity = seed < 6 ? 3U : 2U,
                            .zeros = 0,
                            .strength = strength};
  const FactorGraph graph = copies_of(random_tangle(seed, shape).graph, 21, seed);
  constexpr std::size_t iterations = 3;
  LoopyBpOptions options{.budget = one_thread(),
                         .schedule = BpSchedule::parallel,
                         .max_iterations = iterations,
                         .tolerance = 0,
                         .damping = 0};
  const LoopyBpResult result = loopy_bp(graph, options);
  if (result.guarantee == Guarantee::exact) return;
  CHECK(distance(result.variables, plain_bp(graph, iterations)) < 1e-9);
  options.single_precision = true;
  CHECK(distance(loopy_bp(graph, options).variables, result.variables) < 1e-4);
}

TEST_CASE("Every schedule, damping and precision reaches the same fixed point") {
  const std::size_t states = GENERATE(2, 3, 9);
  const FactorGraph graph = grid(states == 2 ? 14 : 7, states);
  const LoopyBpResult expected = loopy_bp(graph, {.factor_marginals = true});
  REQUIRE(expected.converged);
  CHECK(distance(expected.variables, plain_bp(graph, 25)) < 1e-7);
  CHECK_THAT(expected.log_partition, WithinAbs(bethe_log_partition(graph, expected), 1e-6));
  for (const BpSchedule schedule :
       {BpSchedule::sequential, BpSchedule::parallel, BpSchedule::residual}) {
    for (const bool single : {false, true}) {
      CAPTURE(states, name_of(schedule), single);
      const LoopyBpResult result =
          loopy_bp(graph, {.schedule = schedule, .damping = 0.3, .single_precision = single});
      CHECK(result.converged);
      CHECK(distance(result.variables, expected.variables) < (single ? 1e-4 : 1e-7));
      CHECK_THAT(result.log_partition, WithinAbs(expected.log_partition, single ? 1e-2 : 1e-5));
    }
  }
}

TEST_CASE("A shared table gives what its copies give") {
  const Topology topology = make_topology({.shape = Shape::torus, .size = 12});
  const std::vector<double> table = {0.5, -0.2, 0.1, 0, 0.7, forbidden, -0.4, 0.3, 0.2};
  FactorGraph shared;
  for (std::size_t v = 0; v < topology.num_variables; ++v) shared.add_variable(3);
  FactorGraph copied = shared;
  const FactorGraph::Table id = shared.add_table(table);
  for (const auto [a, b] : topology.edges) {
    shared.add_factor({a, b}, id);
    copied.add_factor({a, b}, table);
  }
  const LoopyBpOptions options{.evidence = {.observations = {{5, 1}}}};
  CHECK(loopy_bp(shared, options).variables == loopy_bp(copied, options).variables);
  CHECK(tree_reweighted_bp(shared).log_partition == tree_reweighted_bp(copied).log_partition);
}

TEST_CASE("Bounds fall on their side after any number of iterations") {
  const auto seed = GENERATE(range(0U, 30U));
  const double strength = GENERATE(1.0, 400.0);
  const auto [graph, evidence] = random_tangle(seed, {.factors = 14, .strength = strength});
  const FactorGraph posterior = with_evidence(graph, evidence);
  const double truth = enumerate_log_partition(posterior);
  const double best = enumerate_map(posterior).log_score;
  double previous = forbidden;
  for (const std::size_t iterations : {0, 1, 3, 150}) {
    CAPTURE(seed, strength, iterations);
    const LoopyBpOptions options{.evidence = evidence, .max_iterations = iterations};
    const LoopyBpResult upper = tree_reweighted_bp(graph, options);
    CHECK(upper.guarantee != Guarantee::estimate);
    CHECK(std::isfinite(upper.log_partition));
    CHECK(upper.log_partition >= truth - 1e-9);

    const MeanFieldResult lower =
        mean_field(graph, {.evidence = evidence, .max_iterations = iterations});
    CHECK(lower.guarantee == Guarantee::lower_bound);
    CHECK(std::isfinite(lower.log_partition));
    CHECK(lower.log_partition <= truth + 1e-9);
    CHECK(lower.log_partition >= std::exchange(previous, lower.log_partition) - 1e-9);

    CHECK(std::isfinite(loopy_bp(graph, options).log_partition));
    const MapResult mode = max_product_bp(graph, options);
    CHECK_THAT(mode.log_score, WithinAbs(posterior.log_score(mode.assignment), 1e-9));
    CHECK(std::isfinite(mode.log_score));
    CHECK(mode.log_score <= best + 1e-9);
  }
}

TEST_CASE("The tree-reweighted bound of a symmetric triangle is that of its three trees") {
  // Each edge is in two trees of three, with its log-potentials times 3/2.
  const double expected = std::log(2 * std::pow(std::pow(2, 1.5) + 1, 2));
  const LoopyBpResult result = tree_reweighted_bp(triangle({std::log(2), 0, 0, std::log(2)}));
  CHECK(result.guarantee == Guarantee::upper_bound);
  CHECK_THAT(result.log_partition, WithinAbs(expected, 1e-3));
}

TEST_CASE("Mean field reports the bound of its own marginals, at a local optimum") {
  const auto seed = GENERATE(range(0U, 6U));
  CAPTURE(seed);
  const FactorGraph graph = copies_of(
      random_tangle(seed, {.max_states = 3U + 2 * seed, .zeros = 0.02 * (seed % 2)}).graph, 11,
      seed);
  const MeanFieldResult result = mean_field(graph, {.factor_marginals = true});
  REQUIRE(result.converged);
  // For independent variables, the Bethe free energy is the mean-field one.
  CHECK_THAT(result.log_partition, WithinAbs(bethe_log_partition(graph, result), 1e-8));
  const MeanFieldResult again = mean_field(graph, {.warm_start = &result.variables});
  CHECK(again.iterations <= 2);
  CHECK(distance(again.variables, result.variables) < 1e-6);
}

TEST_CASE("Mean field leaves a symmetric saddle, and passes over a forbidden warm start") {
  CHECK(mean_field(triangle({5, 0, 0, 5})).log_partition >= 15);
  const FactorGraph equal = triangle({0, forbidden, forbidden, 0});
  Marginals uniform;
  for (int v = 0; v < 3; ++v) uniform.add_row(2, 0.5);
  CHECK_THAT(mean_field(equal, {.warm_start = &uniform}).log_partition, WithinAbs(0, 1e-12));
}

TEST_CASE("Constraints that no assignment meets are found impossible") {
  const FactorGraph odd_cycle = triangle({forbidden, 0, 0, forbidden});
  CHECK_THROWS_AS(mean_field(odd_cycle), Impossible);
  CHECK_THROWS_AS(max_product_bp(odd_cycle), Impossible);
  CHECK_THROWS_AS(loopy_bp(odd_cycle, {.evidence = {.observations = {{0, 0}}}}), Impossible);
}

TEST_CASE("The most extreme log-potentials give no NaN") {
  const double low = GENERATE(-1e30, -1e300, std::numeric_limits<double>::lowest());
  FactorGraph graph = triangle({0, low, low, 1});
  graph.add_factor({0}, {low, 0});
  graph.add_factor({0}, {low, 0});
  const LoopyBpOptions options{.single_precision = true};
  for (const MarginalsResult& result : std::vector<MarginalsResult>{
           loopy_bp(graph, options), tree_reweighted_bp(graph, options), mean_field(graph)}) {
    CAPTURE(low, name_of(result.guarantee));
    CHECK_FALSE(std::isnan(result.log_partition));
    CHECK(max_abs_difference(result.variables[2], {0, 1}) < 1e-9);
    if (result.guarantee == Guarantee::upper_bound) CHECK(result.log_partition >= 3 - 1e-9);
    if (result.guarantee == Guarantee::estimate)
      CHECK_THAT(result.log_partition, WithinAbs(3, 1e-9));
  }
  CHECK(max_product_bp(graph, options).log_score == 3);
}

TEST_CASE("The upper bound survives huge messages that cancel") {
  const FactorGraph graph = triangle({0, -1e30, -1e30, 1});
  Random random(GENERATE(range(0U, 20U)));
  BpMessages messages = loopy_bp(graph, {.keep_messages = true}).messages;
  for (double& value : messages.values()) value = random.uniform(-1e30, 0);
  const double bound =
      tree_reweighted_bp(graph, {.max_iterations = random.below(3), .warm_start = &messages})
          .log_partition;
  CHECK(bound >= std::log(1 + std::exp(3)) - 1e-9);
  CHECK(bound <= 3 + std::log(8) + 1e-9);
}

TEST_CASE("Warm-started messages need no more work, and serve other evidence") {
  const FactorGraph graph = grid(8, GENERATE(2, 3));
  LoopyBpOptions options{.evidence = {.observations = {{3, 1}}}, .keep_messages = true};
  const LoopyBpResult cold = loopy_bp(graph, options);
  options.warm_start = &cold.messages;
  CHECK(loopy_bp(graph, options).iterations <= 2);
  options.evidence = {.observations = {{20, 0}}};
  CHECK(distance(loopy_bp(graph, options).variables,
                 loopy_bp(graph, {.evidence = options.evidence}).variables) < 1e-6);
  CHECK_THROWS_WITH(loopy_bp(grid(4, 2), {.warm_start = &cold.messages}), Says("warm start"));
  CHECK_THROWS_WITH(mean_field(grid(4, 2), {.warm_start = &cold.variables}), Says("warm start"));
}

TEST_CASE("The default steering converges where plain iteration circles") {
  const FactorGraph graph = generate_graph(
      {.shape = Shape::complete, .size = 6},
      {.potential = Potential::ising, .interaction = Interaction::repulsive, .coupling = 2});
  CHECK_FALSE(loopy_bp(graph, {.schedule = BpSchedule::parallel, .damping = 0}).converged);
  CHECK(loopy_bp(graph, {.schedule = BpSchedule::parallel}).converged);
}

TEST_CASE("Threads do not change the marginals") {
  const FactorGraph graph = grid(72, 2);
  const Budget three{.threads = 3};
  for (const BpSchedule schedule : {BpSchedule::sequential, BpSchedule::parallel}) {
    LoopyBpOptions options{.budget = one_thread(), .schedule = schedule, .max_iterations = 3};
    const LoopyBpResult alone = loopy_bp(graph, options);
    options.budget = three;
    const LoopyBpResult together = loopy_bp(graph, options);
    CHECK(together.variables == alone.variables);
    CHECK_THAT(together.log_partition, WithinRel(alone.log_partition, 1e-12));
  }
  CHECK(mean_field(graph, {.budget = three, .max_iterations = 3}).variables ==
        mean_field(graph, {.budget = one_thread(), .max_iterations = 3}).variables);
}

TEST_CASE("The local engines honour the budget") {
  const FactorGraph graph = grid(4, 2);
  const double truth = enumerate_log_partition(graph);
  const Budget no_time{.seconds = 0};
  CHECK(loopy_bp(graph, {.budget = no_time, .tolerance = 0}).iterations == 10);
  CHECK(tree_reweighted_bp(graph, {.budget = no_time}).log_partition > truth);
  CHECK(mean_field(graph, {.budget = no_time}).log_partition < truth);
  CHECK_THROWS_WITH(loopy_bp(graph, {.budget = {.memory = 100}}), Says("the limit is 100 bytes"));

  std::stop_source source;
  const Budget stoppable{.stop = source.get_token()};
  const auto stop = [&](std::size_t /*iterations*/, double /*residual*/) { source.request_stop(); };
  CHECK_THROWS_AS(loopy_bp(graph, {.budget = stoppable, .progress = stop}), Cancelled);
  CHECK_THROWS_AS(mean_field(graph, {.budget = stoppable}), Cancelled);
  CHECK_THROWS_AS(tree_bp(grid(1, 2), {.budget = stoppable}), Cancelled);
}

TEST_CASE("Bad options of the local engines are named") {
  const FactorGraph graph = grid(2, 2);
  CHECK_THROWS_WITH(loopy_bp(graph, {.damping = 1}), Says("the damping is 1"));
  CHECK_THROWS_WITH(loopy_bp(graph, {.tolerance = std::nan("")}), Says("the tolerance is nan"));
  CHECK_THROWS_WITH(mean_field(graph, {.tolerance = -1}), Says("the tolerance is -1"));
}

}  // namespace sepset::test
