// The engines on grids, against enumeration and against the same engines on a factor graph.

#include <numeric>
#include <stop_token>

#include "random_grid.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"
#include "sepset/inference/trws.hpp"

namespace sepset::test {
namespace {

const Budget one_thread{.threads = 1};

GridOptions closely(Precision precision = Precision::automatic) {
  return {.budget = one_thread,
          .max_iterations = 500,
          .tolerance = precision == Precision::float32 ? 1e-5 : 1e-10,
          .precision = precision};
}

double lower_bound(const GridLabelling& result) { return result.lower_bound.value_or(forbidden); }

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

TEST_CASE("A warm start goes on where the last run stopped", "[grid]") {
  const RandomGrid random({20, 6}, 3, 8, 2);
  GridWarmStart warm;
  GridOptions options = closely();
  options.warm_start = &warm;
  const GridMarginals cold = loopy_bp(random.grid, options);
  const GridMarginals again = loopy_bp(random.grid, options);
  CHECK(cold.iterations > 5);
  CHECK(again.iterations <= 2);
  CHECK_THAT(again.log_partition, WithinAbs(cold.log_partition, 1e-9));

  CHECK(mean_field(random.grid, options).iterations ==
        mean_field(random.grid, closely()).iterations);
  CHECK(mean_field(random.grid, options).iterations == 1);
  const RandomGrid other({6, 20}, 3, 8, 2);
  CHECK(mean_field(other.grid, options).iterations == mean_field(other.grid, closely()).iterations);
}

TEST_CASE("Threads reach the same answers on a grid", "[grid]") {
  const auto [shape, seed] =
      GENERATE(table<GridShape, unsigned>({{{40, 420}, 8}, {{36, 220}, 13}, {{33, 5, 60}, 9}}));
  CAPTURE(shape.text());
  const RandomGrid random(shape, 5, seed, 0.8);
  GridOptions options = closely(Precision::float32);
  const GridMarginals bp = loopy_bp(random.grid, options);
  const GridMarginals fields = mean_field(random.grid, options);
  const GridLabelling best = trws(random.grid, {.budget = one_thread, .max_iterations = 20});

  options.budget.threads = 3;
  CHECK(max_abs_difference(loopy_bp(random.grid, options).marginals.probabilities,
                           bp.marginals.probabilities) < 1e-4);
  CHECK_THAT(mean_field(random.grid, options).log_partition, WithinAbs(fields.log_partition, 0.01));
  const GridLabelling shared = trws(random.grid, {.budget = options.budget, .max_iterations = 20});
  CHECK(lower_bound(shared) <= best.energy);
  CHECK_THAT(shared.energy, WithinAbs(best.energy, 0.5));
  CHECK_THAT(lower_bound(shared), WithinAbs(lower_bound(best), 0.5));
  CHECK(trws(random.grid, {.budget = options.budget, .max_iterations = 20}).labels ==
        shared.labels);
}

TEST_CASE("Without smoothing each pixel takes its cheapest label", "[grid]") {
  const GridShape shape =
      GENERATE(GridShape{1, 1}, GridShape{5, 1}, GridShape{1, 5}, GridShape{3, 2});
  const std::size_t labels = GENERATE(1U, 2U, 3U);
  const auto [cheap, dear] = GENERATE(
      table<double, double>({{0.0001, 0.0002}, {3e9, 3e9 + 1}, {0, 3e9}, {-1e300, 1e300}}));
  CAPTURE(shape.text(), labels, cheap);
  std::vector<double> costs(shape.pixels() * labels, dear);
  Assignment cheapest(shape.pixels());
  for (std::size_t p = 0; p < cheapest.size(); ++p) {
    cheapest[p] = static_cast<State>((p + 1) % labels);
    costs[p * labels + cheapest[p]] = cheap;
  }
  const Grid grid{.unary = UnaryCosts::from_costs({costs, shape, labels}), .weight = 0};
  CHECK(trws(grid).guarantee == Guarantee::exact);
  for (const Precision precision : {Precision::automatic, Precision::float32}) {
    CHECK(trws(grid, {.precision = precision}).labels == cheapest);
    CHECK(max_product_bp(grid, {.precision = precision}).labels == cheapest);
    CHECK(loopy_bp(grid, {.precision = precision}).marginals.most_probable() == cheapest);
    CHECK(mean_field(grid, {.precision = precision}).marginals.most_probable() == cheapest);
    CHECK(gibbs(grid, {.sweeps = 2, .precision = precision}).marginals.most_probable() == cheapest);
  }
}

TEST_CASE("Huge weights do not hide small costs", "[grid]") {
  const GridShape shape{200, 170};  // Large enough for float32.
  std::vector<float> costs(2 * shape.pixels());
  costs[2 * 5000] = 1;
  const GridLabelling best =
      trws(Grid{.unary = UnaryCosts::from_costs({costs, shape, 2}), .weight = 3e9});
  CHECK(best.energy == 0);
}

TEST_CASE("Engines on a grid keep to their limits", "[grid]") {
  const RandomGrid random({30, 20}, 4, 0, 3);
  const Grid& grid = random.grid;
  CHECK(loopy_bp(grid, {.budget = {.seconds = 0}}).iterations == 1);
  CHECK(trws(grid, {.budget = {.seconds = 0}}).iterations == 1);
  CHECK(gibbs(grid, {.budget = {.seconds = 0}}).sweeps == 1);
  CHECK_THROWS_AS(loopy_bp(grid, {.budget = {.memory = 1000}}), OverBudget);
  CHECK_THROWS_WITH(loopy_bp(grid, {.damping = 1}), Says("damping"));
  CHECK_THROWS_WITH(mean_field(grid, {.max_iterations = 0}), Says("max_iterations"));
  CHECK_THROWS_WITH(gibbs(grid, {.chains = 0}), Says("chains"));
  CHECK_THROWS_WITH(trws(Grid{}), Says("no unary costs"));

  std::stop_source source;
  const auto cancel = [&](std::size_t, double) { source.request_stop(); };
  CHECK_THROWS_AS(mean_field(grid, {.budget = {.stop = source.get_token()}, .progress = cancel}),
                  Cancelled);

  const float cost = 0;
  const Grid huge{UnaryCosts::from_costs({&cost, {46'000, 46'000}, 60'000, Strides{}})};
  CHECK_THROWS_WITH(loopy_bp(huge), Says("46000 wide") && Says("of memory"));
  CHECK_THROWS_WITH(trws(huge), Says("of memory"));
}

}  // namespace
}  // namespace sepset::test
