#pragma once

#include <vector>

#include "sepset/graph/support/random.hpp"
#include "sepset/inference/grid_engines.hpp"
#include "support/catch.hpp"

namespace sepset::test {

inline constexpr double infinite_cost = -forbidden;

// The seed picks the compatibility, the connectivity, whether edges have weights of their own, and
// whether some of those are negative: 32 seeds give each combination. Some labels are forbidden,
// one pixel is pinned, and some edges have weight 0.
struct RandomGrid {
  RandomGrid(GridShape shape, std::size_t labels, std::uint64_t seed, double strength)
      : costs(shape.pixels() * labels), matrix(labels * labels) {
    Random random(seed);
    for (std::size_t k = 0; k < costs.size(); ++k) {
      costs[k] = k % labels > 0 && random.below(12) == 0 ? infinite_cost : random.uniform(-1, 2);
    }
    for (double& cost : matrix) cost = random.uniform(-1, 1);
    const Compatibility kinds[] = {Compatibility::potts(), Compatibility::truncated_linear(2.5),
                                   Compatibility::truncated_quadratic(5),
                                   Compatibility::matrix(labels, matrix)};
    grid = {.unary = UnaryCosts::from_costs({costs, shape, labels}),
            .compatibility = kinds[seed % 4],
            .neighbourhood = {seed / 4 % 2 == 0 ? Connectivity::faces : Connectivity::corners,
                              {.y = 1.25, .z = 2}}};
    grid.unary.pin(random.below(shape.pixels()), 0);
    const bool repels = seed / 16 % 2 == 1;
    const std::size_t directions = grid.directions().size();
    grid.weight =
        strength / static_cast<double>(directions) / std::max(1.0, grid.compatibility.truncation());
    if (seed / 8 % 2 == 0) {
      if (repels) grid.weight *= -1;
      return;
    }
    weights.resize(shape.pixels() * directions);
    for (double& w : weights) w = random.below(8) == 0 ? 0 : random.uniform(repels ? -1 : 0, 1);
    grid.edge_weights = {weights, shape, directions};
  }
  RandomGrid(const RandomGrid&) = delete;
  RandomGrid& operator=(const RandomGrid&) = delete;

  std::vector<double> costs;
  std::vector<double> matrix;
  std::vector<double> weights;
  Grid grid;
};

inline const Budget one_thread{.threads = 1};

inline GridOptions closely(Precision precision = Precision::automatic) {
  return {.budget = one_thread,
          .max_iterations = 500,
          .tolerance = precision == Precision::float32 ? 1e-5 : 1e-10,
          .precision = precision};
}

inline double lower_bound(const GridLabelling& result) {
  return result.lower_bound.value_or(forbidden);
}

inline double distance(const PixelMarginals& ours, const Marginals& theirs) {
  return max_abs_difference(ours.probabilities, theirs.values());
}

}  // namespace sepset::test
