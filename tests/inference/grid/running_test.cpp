// Warm starts, threads, limits and awkward grids.

#include <stop_token>

#include "random_grid.hpp"

namespace sepset::test {
namespace {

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

TEST_CASE("Strong edges do not freeze the start of mean field or Gibbs", "[grid]") {
  // Label 0 is a little better on the whole, under much noise.
  const GridShape shape{32, 32};
  Random random(0);
  std::vector<float> costs(shape.pixels() * 4);
  for (std::size_t k = 0; k < costs.size(); ++k)
    costs[k] = static_cast<float>(random.uniform(0, 4) + (k % 4 == 0 ? 0 : 1));
  const Grid grid{.unary = UnaryCosts::from_costs({costs, shape, 4}), .weight = 10};
  const Assignment zeros(shape.pixels());
  CHECK(mean_field(grid).marginals.most_probable() == zeros);
  CHECK(gibbs(grid).marginals.most_probable() == zeros);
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
