// The engines on grids, against enumeration and against the same engines on a factor graph.

#include "random_grid.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"
#include "sepset/inference/trws.hpp"

namespace sepset::test {
namespace {

TEST_CASE("A grid gives what its factor graph gives", "[grid]") {
  const auto seed = GENERATE(range(0U, 32U));
  const auto [shape, labels] =
      GENERATE(table<GridShape, std::size_t>({{{37, 3}, 2}, {{35, 2}, 5}, {{5, 3, 2}, 3}}));
  CAPTURE(seed, shape.text(), labels);
  const RandomGrid random(shape, labels, seed, 0.8);
  const FactorGraph graph = to_factor_graph(random.grid);
  const auto bethe = loopy_bp(graph, {.budget = one_thread});
  const auto fields = mean_field(graph, {.budget = one_thread});
  const auto dual = trws(graph, {.budget = one_thread, .max_iterations = 100, .tolerance = 0});

  for (const Precision precision : {Precision::float64, Precision::float32}) {
    const double tolerance = precision == Precision::float64 ? 1e-6 : 2e-4;
    const GridMarginals bp = loopy_bp(random.grid, closely(precision));
    CHECK(bp.converged);
    CHECK(distance(bp.marginals, bethe.variables) < tolerance);
    CHECK_THAT(bp.log_partition, WithinAbs(bethe.log_partition, tolerance));

    const GridMarginals product = mean_field(random.grid, closely(precision));
    CHECK(distance(product.marginals, fields.variables) < tolerance);
    CHECK_THAT(product.log_partition, WithinAbs(fields.log_partition, tolerance));

    const GridLabelling best = trws(random.grid, {.budget = one_thread,
                                                  .max_iterations = 100,
                                                  .tolerance = 0,
                                                  .relative_gap = 0,
                                                  .precision = precision});
    CHECK_THAT(best.energy, WithinAbs(-graph.log_score(best.labels), 1e-9));
    CHECK(lower_bound(best) <= -dual.log_score + 1e-9);
    CHECK_THAT(lower_bound(best), WithinAbs(-dual.upper_bound.value_or(0), 0.02));
  }
}

TEST_CASE("On a row or a column, message passing is exact at any strength", "[grid]") {
  const auto seed = GENERATE(range(0U, 32U));
  const auto [shape, labels] =
      GENERATE(table<GridShape, std::size_t>({{{40, 1}, 2}, {{1, 9}, 6}, {{1, 1, 7}, 3}}));
  const double strength = GENERATE(4.0, 900.0, 1e5);
  CAPTURE(seed, shape.text(), strength);
  RandomGrid random(shape, labels, seed, strength);
  for (double& cost : random.costs) cost *= strength / 4;
  const FactorGraph graph = to_factor_graph(random.grid);
  const auto truth = loopy_bp(graph, {.budget = one_thread});
  const double least = -max_product_bp(graph, {.budget = one_thread}).log_score;
  REQUIRE(truth.guarantee == Guarantee::exact);

  const GridMarginals bp = loopy_bp(random.grid, closely());
  CHECK(distance(bp.marginals, truth.variables) < 1e-6);
  CHECK_THAT(bp.log_partition, WithinAbs(truth.log_partition, 1e-7 * strength));
  CHECK_THAT(max_product_bp(random.grid, closely()).energy, WithinAbs(least, 1e-9 * strength));
  const GridLabelling best = trws(random.grid, {.budget = one_thread});
  CHECK(best.guarantee == Guarantee::exact);
  CHECK_THAT(best.energy, WithinAbs(least, 1e-9 * strength));
  if (strength > 1000) return;
  CHECK(distance(loopy_bp(random.grid, closely(Precision::float32)).marginals, truth.variables) <
        2e-3);
}

TEST_CASE("Bounds on a small grid fall on their side of enumeration", "[grid]") {
  const auto seed = GENERATE(range(0U, 32U));
  const GridShape shape = GENERATE(GridShape{3, 2}, GridShape{2, 2, 2});
  CAPTURE(seed, shape.text());
  const RandomGrid random(shape, 3, seed, 6);
  const FactorGraph graph = to_factor_graph(random.grid);
  const double least = -enumerate_map(graph).log_score;

  const GridLabelling best = trws(random.grid, {.budget = one_thread});
  CHECK(lower_bound(best) <= least + 1e-12);
  CHECK(best.energy >= least - 1e-12);
  if (best.guarantee == Guarantee::exact) CHECK_THAT(best.energy, WithinAbs(least, 1e-9));
  CHECK(lower_bound(trws(random.grid, {.max_iterations = 1})) <= least + 1e-12);
  CHECK(mean_field(random.grid).log_partition <= enumerate_log_partition(graph));
}

TEST_CASE("Gibbs sampling on a grid agrees with exact marginals", "[grid]") {
  const auto seed = GENERATE(0U, 5U, 10U, 15U, 19U, 28U);
  CAPTURE(seed);
  const RandomGrid random({18, 2}, 3, seed, 2);
  const auto truth = exact_marginals(to_factor_graph(random.grid));
  for (const Precision precision : {Precision::float64, Precision::float32}) {
    const GridGibbsOptions options{
        .budget = one_thread, .chains = 8, .sweeps = 400, .seed = seed, .precision = precision};
    const GridSamples result = gibbs(random.grid, options);
    const double error = distance(result.marginals, truth.variables);
    CHECK(error < 0.025);
    CHECK(error < 4 * result.standard_error);
    CHECK(result.standard_error < 0.015);
    CHECK(result.sweeps == 3200);
    for (const Assignment& sample : result.samples)
      CHECK(std::isfinite(random.grid.energy(sample)));
    CHECK(gibbs(random.grid, options).samples == result.samples);
  }
}

TEST_CASE("Wide and missing truncations pass exact messages", "[grid]") {
  const double truncation = GENERATE(0.0, 0.5, 30.0, 20000.0, infinite_cost);
  const bool quadratic = GENERATE(false, true);
  CAPTURE(truncation, quadratic);
  RandomGrid random({5, 1}, 150, 8, 0.004);
  random.grid.compatibility = quadratic ? Compatibility::truncated_quadratic(truncation)
                                        : Compatibility::truncated_linear(truncation);
  const FactorGraph graph = to_factor_graph(random.grid);
  const double least = -exact_map(graph).log_score;
  for (const Precision precision : {Precision::float64, Precision::float32}) {
    const GridLabelling best = trws(random.grid, {.precision = precision});
    CHECK_THAT(best.energy, WithinAbs(least, 1e-6));
    CHECK_THAT(lower_bound(best), WithinAbs(least, 1e-3));
  }
  GridOptions options = closely();
  options.damping = 0;
  CHECK_THAT(loopy_bp(random.grid, options).log_partition,
             WithinAbs(exact_log_partition(graph), 1e-8));
}

TEST_CASE("Pairs of labels can be forbidden", "[grid]") {
  const auto seed = GENERATE(0U, 1U, 8U, 9U, 10U);
  const GridShape shape = GENERATE(GridShape{7, 1}, GridShape{3, 3});
  CAPTURE(seed, shape.text());
  RandomGrid random(shape, 3, seed, 1);
  // Labels 0 and 2 must not touch.
  random.grid.compatibility =
      Compatibility::matrix(3, {0, 1, infinite_cost, 2, 0, 1, infinite_cost, 1, 0});
  const FactorGraph graph = to_factor_graph(random.grid);
  const MarginalsResult truth = enumerate_marginals(graph);
  const double least = -enumerate_map(graph).log_score;

  const GridLabelling best = trws(random.grid);
  CHECK(lower_bound(best) <= least + 1e-9);
  CHECK_THAT(best.energy, WithinAbs(least, 1e-9));
  CHECK(distance(loopy_bp(random.grid, closely()).marginals, truth.variables) <
        (shape.height == 1 ? 1e-6 : 0.15));
  const double bound = mean_field(random.grid).log_partition;
  CHECK(bound <= truth.log_partition);
  CHECK(bound >= -least - 1e-9);
  CHECK(distance(gibbs(random.grid, {.sweeps = 3000}).marginals, truth.variables) < 0.06);
  CHECK_THROWS_WITH(trws(random.grid, {.precision = Precision::float32}), Says("float64"));
}

TEST_CASE("A grid with no allowed labelling says so", "[grid]") {
  const std::vector<float> costs(4);
  Grid grid{UnaryCosts::from_costs({costs, {2, 1}, 2}),
            Compatibility::matrix(2, {0, infinite_cost, infinite_cost, 0})};
  grid.unary.pin(0, 0);
  grid.unary.pin(1, 1);
  CHECK_THROWS_WITH(trws(grid), Says("no labelling"));
  CHECK_THROWS_WITH(max_product_bp(grid), Says("no labelling"));
  CHECK_THROWS_WITH(loopy_bp(grid), Says("no labelling"));
  CHECK_THROWS_WITH(mean_field(grid), Says("no labelling"));
  CHECK_THROWS_WITH(gibbs(grid), Says("no labelling"));
}

TEST_CASE("The statistics of a grid are the gradient of log Z", "[grid]") {
  using Engine = GridMarginals (*)(const Grid&, const GridOptions&);
  const auto seed = GENERATE(8U, 13U, 11U, 26U, 31U);
  const std::size_t labels = GENERATE(2U, 4U);
  const bool is_bp = GENERATE(true, false);
  CAPTURE(seed, labels, is_bp);
  const Engine engine = is_bp ? static_cast<Engine>(loopy_bp) : static_cast<Engine>(mean_field);
  RandomGrid random({19, 3}, labels, seed, 1.5);
  Grid& grid = random.grid;
  GridOptions options = closely();
  options.edge_costs = options.label_pairs = true;
  const GridMarginals result = engine(grid, options);

  // Each is the slope of -log Z when all of some numbers move, by random amounts.
  Random amounts(seed);
  const auto check_slope = [&](std::vector<double>& numbers, auto gradient, auto refresh) {
    constexpr double step = 1e-5;
    std::vector<double> direction(numbers.size());
    double expected = 0;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      direction[k] = amounts.uniform(-1, 1);
      expected += direction[k] * gradient(k);
    }
    const std::vector<double> before = numbers;
    const auto moved = [&](double by) {
      for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = before[k] + by * direction[k];
      refresh();
      return engine(grid, closely()).log_partition;
    };
    CHECK_THAT((moved(-step) - moved(step)) / (2 * step), WithinAbs(expected, 1e-4));
    moved(0);
  };
  const std::size_t directions = grid.directions().size();
  check_slope(
      random.costs, [&](std::size_t k) { return result.marginals.probabilities[k]; }, [] {});
  check_slope(
      random.weights,
      [&](std::size_t k) {
        return grid.weight * result.edge_costs[k % directions * grid.num_pixels() + k / directions];
      },
      [] {});
  std::vector<double> matrix = grid.compatibility.costs(labels);
  check_slope(
      matrix, [&](std::size_t k) { return result.label_pairs[k]; },
      [&] { grid.compatibility = Compatibility::matrix(labels, matrix); });
}

}  // namespace
}  // namespace sepset::test
