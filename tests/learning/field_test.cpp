#include <map>
#include <numeric>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/learning/field/potentials.hpp"
#include "sepset/learning/field/structure.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// Each edge favours equal states or, on every third one, unequal states.
FactorGraph potts(const Topology& topology, std::size_t states, double coupling) {
  FactorGraph graph;
  for (std::size_t v = 0; v < topology.num_variables; ++v) graph.add_variable(states);
  for (std::size_t e = 0; const auto [u, v] : topology.edges) {
    std::vector<double> table(states * states);
    for (std::size_t s = 0; s < states; ++s)
      table[s * states + s] = e % 3 == 2 ? -coupling : coupling;
    graph.add_factor({u, v}, table);
    ++e;
  }
  return graph;
}

Samples draw(const FactorGraph& graph, std::size_t count, std::uint64_t seed = 1) {
  return samples_of(graph, exact_samples(graph, count, {.budget = {.threads = 1}, .seed = seed}));
}

void make_gaps(Samples& samples, double share, Random& random) {
  for (Samples::Column& column : samples.columns) {
    for (Samples::Cell& cell : column.cells)
      cell = random.uniform() < share ? Samples::missing : cell;
  }
}

// Each column often copies an earlier one.
Samples noisy_copies(const std::vector<std::size_t>& states, std::size_t rows, Random& random) {
  Samples samples{.weights = std::vector<double>(rows, 1)};
  for (const std::size_t count : states) {
    Samples::Column column{count};
    const std::size_t earlier = samples.columns.size();
    const std::size_t parent = earlier > 0 ? random.below(earlier) : 0;
    const double copying = earlier > 0 ? random.uniform(0.1, 0.6) : 0;
    for (std::size_t row = 0; row < rows; ++row) {
      column.cells.push_back(random.uniform() < copying ? samples.columns[parent].cells[row] % count
                                                        : random.below(count));
    }
    samples.columns.push_back(std::move(column));
  }
  return samples;
}

// p(a, b) and p(a) p(b) for each pair of states, on the rows that have both.
std::vector<std::pair<double, double>> joint_and_product(const Samples& samples, Variable u,
                                                         Variable v) {
  std::map<std::pair<int, int>, double> both;
  std::map<int, double> first;
  std::map<int, double> second;
  double total = 0;
  for (std::size_t row = 0; row < samples.num_rows(); ++row) {
    const int a = samples.columns[u].cells[row];
    const int b = samples.columns[v].cells[row];
    if (a == Samples::missing || b == Samples::missing) continue;
    for (double* sum : {&both[{a, b}], &first[a], &second[b], &total}) *sum += samples.weights[row];
  }
  std::vector<std::pair<double, double>> cells;
  for (const auto& [a, x] : first) {
    for (const auto& [b, y] : second)
      cells.emplace_back(both[{a, b}] / total, x * y / total / total);
  }
  return cells;
}

std::vector<Edge> sorted_edges(const Topology& topology) {
  return Network(topology).topology().edges;
}

}  // namespace

TEST_CASE("A tally merges equal rows, and only those", "[field]") {
  Random random(3);
  Samples samples = noisy_copies({2, 300, 17, 3, 5000}, 400, random);
  make_gaps(samples, 0.2, random);
  for (const std::vector<Variable>& columns : {std::vector<Variable>{3, 0}, {4, 1, 2}, {}}) {
    const auto row_in = [](const Samples& table, const auto& places, std::size_t row) {
      std::vector<int> cells(places.size());
      for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = table.columns[places[k]].cells[row];
      return cells;
    };
    std::map<std::vector<int>, double> expected;
    for (std::size_t row = 0; row < 400; ++row) expected[row_in(samples, columns, row)] += 1;
    const Samples rows = tally(samples, columns);
    std::vector<Variable> all(columns.size());
    std::iota(all.begin(), all.end(), 0);
    REQUIRE(rows.num_rows() == expected.size());
    for (std::size_t row = 0; row < rows.num_rows(); ++row)
      REQUIRE(rows.weights[row] == expected[row_in(rows, all, row)]);
  }
}

TEST_CASE("Chow-Liu finds the best of all spanning trees", "[field]") {
  const auto seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  Random random(seed);
  Samples samples = noisy_copies({2, 3, 25, 7, 2}, 530, random);
  if (seed % 2 == 1) make_gaps(samples, 0.1, random);
  for (double& weight : samples.weights) weight = seed % 4 < 2 ? 1 : random.uniform(0, 3);

  std::map<Edge, double> information;
  for (const Edge edge : make_topology({.shape = Shape::complete, .size = 5}).edges) {
    double& sum =
        information[{std::min(edge.first, edge.second), std::max(edge.first, edge.second)}];
    for (const auto& [joint, product] : joint_and_product(samples, edge.first, edge.second))
      sum += joint > 0 ? joint * std::log(joint / product) : 0;
  }
  std::pair<double, std::vector<Edge>> best;
  for (unsigned subset = 0; subset < 1024; ++subset) {
    std::pair<double, std::vector<Edge>> tree;
    for (unsigned bit = 0; const auto& [edge, value] : information) {
      if ((subset >> bit++ & 1U) == 0) continue;
      tree.first += value;
      tree.second.push_back(edge);
    }
    if (tree.second.size() == 4 && components(Network(Topology{5, tree.second})).size() == 1)
      best = std::max(best, tree);
  }
  CHECK(chow_liu(samples, {.threads = 1 + seed % 3}).edges == best.second);
}

TEST_CASE("Chow-Liu recovers a known tree", "[field]") {
  const Topology tree = make_topology({.shape = Shape::tree, .size = 30, .seed = 2});
  CHECK(chow_liu(draw(potts(tree, 3, 1.2), 1500)).edges == sorted_edges(tree));
}

TEST_CASE("Neighbourhood selection recovers a grid", "[field]") {
  const std::size_t states = GENERATE(2, 3);
  const double gaps = GENERATE(0.0, 0.1);
  CAPTURE(states, gaps);
  const Topology grid = make_topology({.size = 3, .columns = 4});
  Samples samples = draw(potts(grid, states, 1), 3000);
  Random random(1);
  make_gaps(samples, gaps, random);
  CHECK(select_neighbourhoods(samples, {}, {.threads = 2}).edges == sorted_edges(grid));
}

TEST_CASE("Missing neighbours do not create edges, however many samples there are", "[field]") {
  const Topology chain = make_topology({.shape = Shape::chain, .size = 5});
  Samples samples = draw(potts(chain, 2, 2), 20000);
  Random random(1);
  make_gaps(samples, 0.3, random);
  CHECK(select_neighbourhoods(samples).edges == sorted_edges(chain));
}

TEST_CASE("The first edge enters the lasso at the penalty that chi-square predicts", "[field]") {
  const auto seed = GENERATE(range(0U, 6U));
  CAPTURE(seed);
  Random random(seed);
  const std::size_t states = std::array{2, 4, 22}[seed % 3];
  Samples samples = noisy_copies({3, states}, 700, random);
  for (double& weight : samples.weights) weight = seed < 3 ? 1 : random.uniform(0, 3);
  double chi_square = 0;
  for (const auto& [joint, product] : joint_and_product(samples, 0, 1))
    chi_square += (joint - product) * (joint - product) / product;
  const double threshold = std::sqrt(chi_square / static_cast<double>(2 * (states - 1)));
  CHECK(select_neighbourhoods(samples, {.penalty = threshold * 1.02}).edges.empty());
  CHECK(select_neighbourhoods(samples, {.penalty = threshold * 0.98, .rule = EdgeRule::both})
            .edges.size() == 1);
}

TEST_CASE("Constant, copied and independent columns get the edges that they should", "[field]") {
  const Topology none{20};
  Samples samples = draw(potts(none, 2, 0), 1000);
  samples.columns[0].cells.assign(1000, 1);
  samples.columns[2] = samples.columns[1];
  CHECK(select_neighbourhoods(samples).edges == std::vector<Edge>{{1, 2}});
  for (const Edge edge : chow_liu(samples).edges) CHECK(edge.first != 0);
}

TEST_CASE("The exact fit has the samples' frequencies as its marginals", "[field]") {
  FactorGraph truth = generate_graph({.size = 2, .columns = 3}, {.states = 3, .seed = 4});
  truth.add_factor({0, 5}, {0, 0, forbidden, 0, 0, 0, 0, 0, 0});
  const Samples samples = draw(truth, 2000);
  const FieldFit fit = fit_field(truth, samples, {.fit = {.l2 = 1e-6}, .tolerance = 1e-10});
  CHECK(fit.loss == GraphLoss::exact);
  CHECK(fit.graph.factor(truth.num_factors() - 1).log_potentials[2] == forbidden);
  Marginals frequencies = factor_rows(truth);
  for (std::size_t f = 0; f < truth.num_factors(); ++f) {
    for (std::size_t row = 0; row < 2000; ++row)
      frequencies[f][samples.entry(truth.factor(f).scope, row).value_or(0)] += 1.0 / 2000;
  }
  const auto fitted = exact_marginals(fit.graph, {.factor_marginals = true});
  CHECK(max_abs_difference(fitted.factors, frequencies) < 1e-4);
}

TEST_CASE("Pseudo-likelihood recovers couplings from rows with gaps", "[field]") {
  const FactorGraph truth = potts(make_topology({.size = 3}), 2, 1);
  Samples samples = draw(truth, 10000);
  Random random(2);
  make_gaps(samples, 0.15, random);
  const FieldFit fit = fit_field(truth, samples, {.loss = GraphLoss::pseudo_likelihood});
  for (std::size_t f = 0; f < truth.num_factors(); ++f) {
    const auto coupling = [&](const FactorGraph& graph) {
      const std::span<const double> table = graph.factor(f).log_potentials;
      return (table[0] - table[1] - table[2] + table[3]) / 2;
    };
    CHECK_THAT(coupling(fit.graph), WithinAbs(coupling(truth), 0.12));
  }
}

TEST_CASE("Held-out scores match a calculation by hand", "[field]") {
  FactorGraph graph;
  graph.add_factor({graph.add_variable(2), graph.add_variable(2)},
                   {std::log(1.0), std::log(2.0), std::log(3.0), std::log(4.0)});
  const Samples samples{{{2, {0, 1, 1}}, {2, {1, 1, Samples::missing}}}, {1, 2, 1}};
  CHECK_THAT(mean_log_likelihood(graph, samples).value_or(0),
             WithinAbs(std::log(0.2 * 0.4 * 0.4 * 0.7) / 4, 1e-12));
  CHECK_THAT(mean_log_pseudo_likelihood(graph, samples).value_or(0),
             WithinAbs(std::log(2.0 / 6 * 2 / 3 * std::pow(4.0 / 6 * 4 / 7, 2)) / 3, 1e-12));
}

TEST_CASE("Structure learning refuses bad samples, and can be cancelled", "[field]") {
  CHECK_THROWS_WITH(chow_liu({{{2, {0, 2}}}, {1, 1}}), Says("has 2 states, but holds 2"));
  CHECK_THROWS_WITH(select_neighbourhoods({{{2, {0}}}, {1, 1}}), Says("1 cells"));
  CHECK_THROWS_WITH(chow_liu({}), Says("weights"));
  const std::stop_source source;
  source.request_stop();
  const Samples samples{{{2, {0, 1}}, {2, {0, 1}}}, {50, 50}};
  CHECK_THROWS_AS(chow_liu(samples, {.stop = source.get_token()}), Cancelled);
  CHECK_THROWS_AS(select_neighbourhoods(samples, {}, {.stop = source.get_token()}), Cancelled);
}

}  // namespace sepset::test
