#include "sepset/inference/exact.hpp"

#include <map>

#include "sepset/inference/enumeration.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

// Wide enough for the vector kernels, yet small enough to enumerate.
Tangle wide_tangle(unsigned seed, double strength = 1) {
  const bool is_binary = seed % 2 == 0;
  return random_tangle(seed, {.variables = is_binary ? 16U : 9U,
                              .factors = is_binary ? 70U : 30U,
                              .max_states = is_binary ? 2U : 5U,
                              .zeros = 0.02,
                              .strength = strength});
}

// The least memory, to within a tenth, for which there is a plan.
std::size_t least_memory(const FactorGraph& graph, ExactOptions options) {
  for (options.budget.memory = 1000;; options.budget.memory += options.budget.memory / 10) {
    try {
      const JunctionTree tree(graph, options);
      CHECK(tree.cost().bytes <= options.budget.bytes());
      return options.budget.memory;
    } catch (const TooLarge& refusal) {
      REQUIRE(refusal.cost.bytes > 0);
    }
  }
}

void check_against_enumeration(const FactorGraph& graph, const ExactOptions& options) {
  const FactorGraph posterior = with_evidence(graph, options.evidence);
  const MarginalsResult expected = enumerate_marginals(posterior);
  const MarginalsResult result = exact_marginals(graph, options);
  CHECK_THAT(result.log_partition, WithinAbs(expected.log_partition, 1e-9));
  CHECK_THAT(exact_log_partition(graph, options), WithinAbs(expected.log_partition, 1e-9));
  CHECK(max_abs_difference(result.variables, expected.variables) < 1e-9);
  REQUIRE(result.factors.size() == (options.factor_marginals ? graph.num_factors() : 0));
  for (std::size_t f = 0; f < result.factors.size(); ++f) {
    REQUIRE(max_abs_difference(result.factors[f], expected.factors[f]) < 1e-9);
  }
  const MapResult best = exact_map(graph, options);
  CHECK_THAT(best.log_score, WithinAbs(enumerate_map(posterior).log_score, 1e-9));
  CHECK_THAT(posterior.log_score(best.assignment), WithinAbs(best.log_score, 1e-9));
}

// The weight of each joint state of the variables, as logs.
std::map<Assignment, double> log_weights(const FactorGraph& graph,
                                         const std::vector<Variable>& variables) {
  std::map<Assignment, double> weights;
  for (Assignment states(variables.size()); !weights.contains(states);) {
    Evidence evidence;
    for (std::size_t k = 0; k < states.size(); ++k) {
      evidence.observations.push_back({variables[k], states[k]});
    }
    weights[states] = enumerate_log_partition(with_evidence(graph, evidence));
    for (std::size_t k = 0; k < states.size(); ++k) {
      if (++states[k] < graph.num_states(variables[k])) break;
      states[k] = 0;
    }
  }
  return weights;
}

FactorGraph torus(Variable rows, Variable columns) {
  Random random(1);
  FactorGraph graph;
  for (Variable v = 0; v < rows * columns; ++v) graph.add_variable(2);
  for (Variable v = 0; v < rows * columns; ++v) {
    for (const Variable u :
         {(v + columns) % (rows * columns), v - v % columns + (v + 1) % columns}) {
      graph.add_factor({v, u}, {random.uniform(), 0, random.uniform(), random.uniform()});
    }
  }
  return graph;
}

}  // namespace

TEST_CASE("Exact inference matches enumeration", "[exact]") {
  const auto seed = GENERATE(range(0U, 100U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_tangle(seed, {.variables = 7, .factors = seed % 14});
  check_against_enumeration(graph, {.evidence = evidence, .factor_marginals = seed % 2 == 0});
}

TEST_CASE("It does so with wide tables, extreme weights and little memory", "[exact]") {
  const auto seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  const FactorGraph graph = wide_tangle(seed, seed % 3 == 0 ? 500 : 1).graph;
  ExactOptions options{.factor_marginals = true, .expected_queries = 50, .seed = seed};
  if (seed >= 8) options.budget.memory = least_memory(graph, {.factor_marginals = true});
  check_against_enumeration(graph, options);
}

TEST_CASE("Threads, recomputing, conditioning and the order change no answer", "[exact]") {
  const FactorGraph graph = torus(7, 12);
  ExactOptions row_by_row{.budget = {.threads = 1}, .order = std::vector<Variable>(84)};
  for (Variable k = 0; k < 84; ++k) row_by_row.order[k] = k % 7 * 12 + k / 7;
  const MarginalsResult expected = exact_marginals(graph, row_by_row);
  const double best = exact_map(graph, row_by_row).log_score;

  const auto memory = GENERATE(std::size_t{0}, 2'000'000, 300'000, 100'000);
  CAPTURE(memory);
  ExactOptions options = GENERATE(true, false) ? row_by_row : ExactOptions();
  options.budget = {.memory = memory, .threads = 3};
  JunctionTree tree(graph, options);
  if (memory == 100'000) CHECK(tree.cost().conditioned > 0);
  const MarginalsResult result = tree.marginals();
  CHECK_THAT(result.log_partition, WithinAbs(expected.log_partition, 1e-10));
  CHECK(max_abs_difference(result.variables, expected.variables) < 1e-12);
  CHECK_THAT(graph.log_score(tree.map().assignment), WithinAbs(best, 1e-10));
}

TEST_CASE("A state that underflows from both sides is not lost", "[exact]") {
  FactorGraph graph;
  for (Variable v = 0; v < 37; ++v) {
    graph.add_factor({graph.add_variable(2)}, {0, v < 9 || v >= 28 ? -100.0 : 100.0});
    if (v > 0) graph.add_factor({v - 1, v}, {0, forbidden, forbidden, 0});
  }
  CHECK_THAT(exact_log_partition(graph), WithinAbs(100, 1e-9));
  CHECK_THAT(exact_marginals(graph).variables[0][1], WithinAbs(1, 1e-12));
  CHECK(exact_samples(graph, 1)[0] == Assignment(37, 1));
}

TEST_CASE("Huge negative numbers in place of zeros give the same answers", "[exact]") {
  const auto seed = GENERATE(range(120U, 150U));
  CAPTURE(seed);
  const FactorGraph graph = random_tangle(seed, {.factors = 16, .zeros = 0.25}).graph;
  FactorGraph finite;
  for (Variable v = 0; v < graph.num_variables(); ++v) finite.add_variable(graph.num_states(v));
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    std::vector<double> entries(table.begin(), table.end());
    std::ranges::replace(entries, forbidden, -1e30);
    finite.add_factor(std::vector(scope.begin(), scope.end()), entries);
  }
  CHECK_THAT(exact_map(finite).log_score, WithinAbs(exact_map(graph).log_score, 1e-9));
  CHECK(max_abs_difference(exact_marginals(finite).variables, exact_marginals(graph).variables) <
        1e-9);
}

TEST_CASE("A compiled tree answers new evidence and new potentials", "[exact]") {
  const auto seed = GENERATE(range(0U, 20U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_tangle(seed);
  const Tangle scaled = random_tangle(seed, {.strength = 3});
  const Tangle other = random_tangle(seed + 100);
  JunctionTree tree(graph);
  for (const Tangle& query : {Tangle{graph, evidence}, Tangle{graph, {}}, scaled, other}) {
    tree.set_potentials(query.graph);
    const FactorGraph posterior = with_evidence(query.graph, query.evidence);
    const MarginalsResult expected = enumerate_marginals(posterior);
    CHECK_THAT(tree.log_partition(query.evidence), WithinAbs(expected.log_partition, 1e-9));
    CHECK(max_abs_difference(tree.marginals(query.evidence).variables, expected.variables) < 1e-9);
    CHECK_THAT(posterior.log_score(tree.map(query.evidence).assignment),
               WithinAbs(enumerate_map(posterior).log_score, 1e-9));
  }
}

TEST_CASE("Joint marginals and marginal MAP match enumeration", "[exact]") {
  const auto seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_tangle(seed, {.variables = 7});
  std::vector<Variable> query = {5, 0, 3, 6};
  query.resize(seed % 5);
  const FactorGraph posterior = with_evidence(graph, evidence);
  const auto weights = log_weights(posterior, query);

  std::vector<double> joint;
  double best = forbidden;
  for (const auto& [states, log_weight] : weights) {
    joint.push_back(std::exp(log_weight - enumerate_log_partition(posterior)));
    best = std::max(best, log_weight);
  }
  CHECK(max_abs_difference(joint_marginal(graph, query, {.evidence = evidence}), joint) < 1e-9);
  const MapResult result = marginal_map(graph, query, {.evidence = evidence});
  CHECK_THAT(result.log_score, WithinAbs(best, 1e-9));
  CHECK_THAT(weights.at(result.assignment), WithinAbs(best, 1e-9));
}

TEST_CASE("Exact samples follow the factors' marginals", "[exact]") {
  const auto seed = GENERATE(range(0U, 6U));
  CAPTURE(seed);
  const auto [graph, evidence] = wide_tangle(seed, 0.5);
  ExactOptions options{.evidence = evidence, .factor_marginals = true, .seed = seed};
  const Marginals expected = exact_marginals(graph, options).factors;
  if (seed >= 3) options.budget.memory = least_memory(graph, options);
  constexpr double count = 4000;
  Marginals counts = factor_rows(graph);
  for (const Assignment& sample : exact_samples(graph, count, options)) {
    for (std::size_t f = 0; f < graph.num_factors(); ++f) ++counts[f][graph.entry(f, sample)];
  }
  for (std::size_t k = 0; k < counts.values().size(); ++k) {
    const double mean = count * expected.values()[k];
    REQUIRE(std::abs(counts.values()[k] - mean) <= (mean == 0 ? 0 : 3 + 5 * std::sqrt(mean)));
  }
}

TEST_CASE("An empty query can be asked twice, and every variable can be observed", "[exact]") {
  const FactorGraph graph = torus(3, 3);
  Evidence all;
  for (Variable v = 0; v < 9; ++v) all.observations.push_back({v, 1});
  const double log_weight = graph.log_score(Assignment(9, 1));
  JunctionTree tree(graph);
  for (int time = 0; time < 2; ++time) {
    CHECK(marginal_map(graph, {}).assignment.empty());
    CHECK_THAT(tree.log_partition(all), WithinAbs(log_weight, 1e-12));
    CHECK_THAT(exact_log_partition(graph, {.evidence = all}), WithinAbs(log_weight, 1e-12));
  }
}

TEST_CASE("What cannot be done exactly is refused, with the reason", "[exact]") {
  CHECK_THROWS_WITH(exact_marginals(torus(30, 30)), Says("has width") && Says("B of memory"));
  CHECK_THROWS_AS(exact_marginals(torus(4, 4), {.budget = {.seconds = 0}}), OutOfTime);
  CHECK_THROWS_WITH(marginal_map(torus(3, 3), {1, 1}), Says("variable 1 twice"));
  const std::stop_source source;
  source.request_stop();
  CHECK_THROWS_AS(exact_map(torus(4, 4), {.budget = {.stop = source.get_token()}}), Cancelled);
}

TEST_CASE("Z may be 0 though no single factor shows it", "[exact]") {
  FactorGraph graph;  // A triangle cannot be coloured with two colours.
  for (Variable v = 0; v < 3; ++v) graph.add_variable(2);
  for (Variable v = 0; v < 3; ++v) graph.add_factor({v, (v + 1) % 3}, {forbidden, 0, 0, forbidden});
  const auto evidence = GENERATE(Evidence(), Evidence{.observations = {{0, 1}}});
  CHECK(exact_log_partition(graph, {.evidence = evidence}) == forbidden);
  CHECK_THROWS_AS(exact_marginals(graph, {.evidence = evidence}), Impossible);
  CHECK_THROWS_AS(exact_map(graph, {.evidence = evidence}), Impossible);
  CHECK_THROWS_AS(exact_samples(graph, 1, {.evidence = evidence}), Impossible);
}

}  // namespace sepset::test
