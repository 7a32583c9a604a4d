// Gibbs sampling and annealing, against exact answers.

#include <stop_token>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/inference/annealed_importance.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/exact.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

constexpr auto single_site = GibbsScheme::single_site;
constexpr auto colours = GibbsScheme::colours;
constexpr auto trees = GibbsScheme::trees;

FactorGraph binary_pair(std::vector<double> weights) {
  FactorGraph graph;
  graph.add_variable(2);
  graph.add_variable(2);
  for (double& weight : weights) weight = std::log(weight);
  graph.add_factor({0, 1}, weights);
  return graph;
}

FactorGraph mild_grid(std::size_t size, std::size_t states, std::uint64_t seed = 0) {
  return generate_graph(
      {.size = size},
      {.potential = Potential::random, .states = states, .coupling = 0.6, .seed = seed});
}

// Errors in units of their standard errors.
struct Scores {
  void add(double error, double standard_error) {
    const double z = error / (standard_error + 1e-12);
    squares += z * z;
    largest = std::max(largest, std::abs(z));
    ++count;
  }
  void add(const GibbsResult& result, const Marginals& truth) {
    for (std::size_t k = 0; k < truth.values().size(); ++k) {
      add(result.variables.values()[k] - truth.values()[k], result.standard_errors.values()[k]);
    }
  }
  [[nodiscard]] double deviation() const { return std::sqrt(squares / count); }

  double squares = 0;
  double largest = 0;
  double count = 0;
};

}  // namespace

TEST_CASE("The errors of Gibbs sampling are standard normal in its own units") {
  const auto scheme = GENERATE(as<GibbsScheme>(), single_site, colours, trees);
  const auto [size, states] = GENERATE(table<std::size_t, std::size_t>({{7, 2}, {6, 3}, {3, 19}}));
  CAPTURE(name_of(scheme), size, states);
  Scores scores;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const FactorGraph graph = mild_grid(size, states, seed);
    const auto result = gibbs(graph, {.scheme = scheme, .chains = 4, .sweeps = 600, .seed = seed});
    REQUIRE(result.converged);
    scores.add(result, exact_marginals(graph).variables);
  }
  CHECK_THAT(scores.deviation(), WithinAbs(0.95, 0.3));
  CHECK(scores.largest < 6);
}

TEST_CASE("Gibbs sampling is within its errors on awkward graphs, or says that it is not") {
  const auto scheme = GENERATE(as<GibbsScheme>(), GibbsScheme::automatic, single_site, colours);
  std::size_t converged = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(name_of(scheme), seed);
    const auto [graph, evidence] = random_tangle(seed, {.zeros = 0.25});
    const MarginalsResult truth = enumerate_marginals(with_evidence(graph, evidence));
    const auto result = gibbs(graph, {.evidence = evidence,
                                      .scheme = scheme,
                                      .sweeps = 150,
                                      .samples = 5,
                                      .seed = seed,
                                      .factor_marginals = true});
    CHECK(result.log_partition <= truth.log_partition + 1e-9);
    REQUIRE(result.samples.size() == 5);
    for (const Assignment& sample : result.samples) {
      CHECK(with_evidence(graph, evidence).log_score(sample) > forbidden);
    }
    if (!result.converged) continue;
    ++converged;
    Scores scores;
    scores.add(result, truth.variables);
    CHECK(scores.largest < 6);
    const auto counted = result.factors.values();
    CHECK(max_abs_difference(counted, truth.factors.values().first(counted.size())) < 0.08);
  }
  CHECK(converged >= (scheme == GibbsScheme::automatic ? 28 : 10));
}

TEST_CASE("Wide blocks draw from factors of three variables, and keep out of their zeros") {
  const std::size_t states = GENERATE(2, 5);
  constexpr Variable length = 60;
  FactorGraph graph;
  for (Variable v = 0; v < length; ++v) graph.add_variable(states);
  Random random(1);
  std::vector<double> table(states * states * states);
  for (Variable v = 2; v < length; ++v) {
    for (double& entry : table) entry = random.uniform(-0.7, 0.7);
    table.back() = forbidden;
    graph.add_factor({v, v - 2, v - 1}, table);
  }
  const MarginalsResult truth = exact_marginals(graph);
  const auto result = gibbs(graph, {.scheme = colours, .sweeps = 300, .samples = 2000});
  REQUIRE(result.converged);
  Scores scores;
  scores.add(result, truth.variables);
  CHECK(scores.largest < 5);
  CHECK(std::ranges::all_of(result.samples,
                            [&](const auto& x) { return graph.log_score(x) > forbidden; }));
  const auto annealed = annealed_importance(graph, {.runs = 64, .steps = 200});
  CHECK(annealed.converged);
  CHECK_THAT(annealed.log_partition, WithinAbs(truth.log_partition, 5 * annealed.standard_error));
}

TEST_CASE("One sweep by trees is exact on a tree") {
  const FactorGraph graph =
      generate_graph({.shape = Shape::tree, .size = 50},
                     {.potential = Potential::random, .states = 5, .coupling = 600});
  const auto result = gibbs(graph, {.scheme = trees, .chains = 1, .sweeps = 1});
  CHECK(max_abs_difference(result.variables, exact_marginals(graph).variables) < 1e-9);
}

TEST_CASE("An observed variable stays put") {
  const auto result =
      gibbs(binary_pair({1, 2, 3, 4}), {.evidence = {.observations = {{0, 1}}}, .samples = 50});
  CHECK(result.converged);
  CHECK(max_abs_difference(result.variables[0], {0, 1}) == 0);
  CHECK_THAT(result.variables[1][1], WithinAbs(4.0 / 7, 1e-5));
  CHECK(std::ranges::all_of(result.samples, [](const auto& sample) { return sample[0] == 1; }));
}

TEST_CASE("Chains that cannot cross between modes have not converged") {
  const double gap = GENERATE(0.0, 1e-100);
  const FactorGraph graph = binary_pair({1, gap, gap, 1});
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CHECK_FALSE(
        gibbs(graph, {.scheme = colours, .chains = 2, .sweeps = 1000, .seed = seed}).converged);
  }
  const GibbsResult by_default = gibbs(graph);
  CHECK(by_default.has_zeros == (gap == 0));
  CHECK(by_default.scheme == trees);
  CHECK(by_default.converged);
  CHECK_THAT(by_default.variables[0][0], WithinAbs(0.5, 1e-9));
}

TEST_CASE("Chains that are all frozen in the same place are trapped") {
  const std::vector<Assignment> starts(4, {1, 1});
  const auto result =
      gibbs(binary_pair({1, 0, 0, 1}), {.scheme = colours, .sweeps = 1000, .starts = &starts});
  CHECK(result.r_hat < 1.001);
  CHECK(result.trapped);
  CHECK_FALSE(result.converged);
}

TEST_CASE("A cold ferromagnet does not pass for mixed") {
  const FactorGraph graph = generate_graph(
      {.size = 8},
      {.states = 3, .interaction = Interaction::attractive, .coupling = 8, .field = 0.1});
  CHECK_FALSE(gibbs(graph, {.chains = 4, .sweeps = 2000}).converged);
}

TEST_CASE("Chains go on from given states") {
  const FactorGraph graph = binary_pair({1, 0, 0, 1});
  std::vector<Assignment> starts = {{0, 0}, {1, 1}, {1, 1}};
  GibbsOptions options{.scheme = colours, .sweeps = 3, .starts = &starts};
  CHECK(gibbs(graph, options).last_states == starts);

  options.evidence.observations = {{0, 0}};
  CHECK(gibbs(graph, options).last_states == std::vector<Assignment>(3, {0, 0}));
  starts[1] = {0, 2};
  CHECK_THROWS_WITH(gibbs(graph, options), Says("variable 1 state 2"));
  options.chains = 2;
  CHECK_THROWS_WITH(gibbs(graph, options), Says("3 starts for 2 chains"));
}

TEST_CASE("Burn-in and thinning skip sweeps of the same chain") {
  const FactorGraph graph = mild_grid(4, 3);
  const auto all = gibbs(graph, {.chains = 1, .sweeps = 14, .burn_in = 0, .samples = 14}).samples;
  const auto some =
      gibbs(graph, {.chains = 1, .sweeps = 3, .burn_in = 2, .thinning = 4, .samples = 3}).samples;
  CHECK(some == std::vector{all[5], all[9], all[13]});
}

TEST_CASE("By default the rounds go on until the tolerance is met") {
  const FactorGraph graph = mild_grid(3, 2);
  const GibbsResult sampled = gibbs(graph, {.tolerance = 0.001});
  CHECK(sampled.converged);
  CHECK(sampled.standard_error <= 0.001);
  const auto annealed = annealed_importance(graph, {.tolerance = 0.01});
  CHECK(annealed.converged);
  CHECK(annealed.standard_error <= std::hypot(0.01, 1.0 / 256));
}

TEST_CASE("The samplers take graphs with nothing to sample") {
  const auto scheme = GENERATE(as<GibbsScheme>(), single_site, colours, trees);
  const auto check = [&](const FactorGraph& graph, const Evidence& evidence = {}) {
    const MarginalsResult truth = exact_marginals(graph, {.evidence = evidence});
    const auto sampled = gibbs(graph, {.evidence = evidence, .scheme = scheme, .chains = 4});
    CHECK(sampled.converged);
    CHECK(max_abs_difference(sampled.variables, truth.variables) < 1e-5);
    const auto annealed =
        annealed_importance(graph, {.evidence = evidence, .scheme = scheme, .runs = 20});
    CHECK(annealed.converged);
    CHECK_THAT(annealed.log_partition, WithinAbs(truth.log_partition, 1e-6));
  };
  check({});
  check(binary_pair({1, 2, 3, 4}), {.observations = {{0, 1}, {1, 0}}});

  FactorGraph forced = binary_pair({0, 1, 1, 0});
  forced.add_factor({0}, {0.0, forbidden});
  check(forced);

  FactorGraph apart;
  apart.add_factor({apart.add_variable(2)}, {0.0, std::log(3)});
  apart.add_variable(3);
  check(apart);
  for (int k = 0; k < 2000; ++k) apart.add_factor({apart.add_variable(2)}, {-6.9, -6.9});
  check(apart);
}

TEST_CASE("The errors of annealing are standard normal, with zeros and with extreme weights") {
  const auto scheme = GENERATE(as<GibbsScheme>(), colours, trees);
  const double strength = GENERATE(1.0, 1000.0);
  Scores scores;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    const auto [graph, evidence] =
        random_tangle(seed, {.variables = 6, .zeros = 0.2, .strength = strength});
    const auto result = annealed_importance(
        graph, {.evidence = evidence, .scheme = scheme, .runs = 64, .steps = 100, .seed = seed});
    if (!result.converged) continue;
    scores.add(result.log_partition - exact_log_partition(graph, {.evidence = evidence}),
               result.standard_error);
  }
  CAPTURE(name_of(scheme), strength);
  CHECK(scores.count >= 12);
  CHECK_THAT(scores.deviation(), WithinAbs(1, 0.6));
  CHECK(scores.largest < 5);
}

TEST_CASE("Annealing counts modes that zeros keep apart") {
  const auto result = annealed_importance(binary_pair({1, 0, 0, 5}));
  CHECK(result.converged);
  CHECK_THAT(result.log_partition, WithinAbs(std::log(6), 4 * result.standard_error));
}

TEST_CASE("Annealing that is too quick has not converged") {
  const FactorGraph graph =
      generate_graph({.size = 10}, {.potential = Potential::ising, .coupling = 5});
  const auto result = annealed_importance(graph, {.steps = 10});
  CHECK(result.effective_runs < 10);
  CHECK_FALSE(result.converged);
}

TEST_CASE("Impossible constraints are an error for marginals, and -inf for log Z") {
  FactorGraph triangle = binary_pair({0, 1, 1, 0});
  triangle.add_variable(2);
  for (const Variable v : {0U, 1U}) triangle.add_factor({v, 2}, {forbidden, 0.0, 0.0, forbidden});
  CHECK_THROWS_AS(gibbs(triangle), Impossible);
  const auto result = annealed_importance(triangle);
  CHECK(result.log_partition == forbidden);
  CHECK(result.guarantee == Guarantee::exact);
}

TEST_CASE("A seed gives the same draws on any number of threads") {
  const auto [size, count] = GENERATE(table<std::size_t, std::size_t>({{5, 5}, {90, 1}}));
  const FactorGraph graph = mild_grid(size, 2);
  const auto run = [&, chains = count](std::size_t threads, std::uint64_t seed) {
    return gibbs(graph, {.budget = {.threads = threads},
                         .chains = chains,
                         .sweeps = 20,
                         .samples = 7,
                         .seed = seed});
  };
  const GibbsResult first = run(3, 1);
  CHECK(run(3, 1).variables == first.variables);
  CHECK(run(1, 1).samples == first.samples);
  CHECK(max_abs_difference(run(1, 1).variables, first.variables) < 1e-12);
  CHECK(run(3, 2).samples != first.samples);

  const auto anneal = [&](std::size_t threads) {
    return annealed_importance(graph, {.budget = {.threads = threads}, .runs = 4, .steps = 5})
        .log_partition;
  };
  CHECK(anneal(1) == anneal(3));
}

TEST_CASE("The samplers stop when told to") {
  const FactorGraph graph = mild_grid(5, 2);
  constexpr std::size_t endless = 1'000'000'000'000;
  for (const double seconds : {0.0, 0.02}) {
    const Budget budget{.seconds = seconds};
    const GibbsResult result = gibbs(graph, {.budget = budget, .sweeps = endless});
    CHECK_THAT(result.variables[0][0] + result.variables[0][1], WithinAbs(1, 1e-12));
    CHECK(gibbs(graph, {.budget = budget, .tolerance = 0}).iterations > 0);
    CHECK(std::isfinite(
        annealed_importance(graph, {.budget = budget, .tolerance = 0}).log_partition));
    CHECK_THROWS_AS(annealed_importance(graph, {.budget = budget, .steps = endless}), OutOfTime);
  }
  CHECK_FALSE(gibbs(graph, {.budget = {.seconds = 0}}).converged);

  std::stop_source source;
  const Budget budget{.stop = source.get_token()};
  const auto cancel = [&](std::size_t, double) { source.request_stop(); };
  CHECK_THROWS_AS(gibbs(graph, {.budget = budget, .sweeps = endless, .progress = cancel}),
                  Cancelled);
  CHECK_THROWS_AS(annealed_importance(graph, {.budget = budget, .steps = endless}), Cancelled);
}

TEST_CASE("The samplers refuse bad options") {
  const FactorGraph graph = mild_grid(2, 2);
  CHECK_THROWS_WITH(gibbs(graph, {.chains = 0}), Says("chains is 0"));
  CHECK_THROWS_WITH(gibbs(graph, {.sweeps = 0}), Says("sweeps is 0"));
  CHECK_THROWS_WITH(gibbs(graph, {.thinning = 0}), Says("thinning is 0"));
  CHECK_THROWS_WITH(gibbs(graph, {.tolerance = -1}), Says("tolerance is -1"));
  CHECK_THROWS_WITH(gibbs(graph, {.chains = 2, .sweeps = 3, .samples = 7}), Says("7 samples"));
  CHECK_THROWS_WITH(gibbs(graph, {.budget = {.memory = 1 << 20}, .samples = 1'000'000}),
                    Says("of memory"));
  CHECK_THROWS_WITH(annealed_importance(graph, {.runs = 0}), Says("runs is 0"));
  CHECK_THROWS_WITH(annealed_importance(graph, {.steps = 0}), Says("steps is 0"));
}

}  // namespace sepset::test
