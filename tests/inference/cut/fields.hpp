#pragma once

#include <vector>

#include "sepset/graph/grid.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset::test {

// A grid with random costs, and the numbers that it views.
struct Field {
  std::vector<double> costs;
  std::vector<double> weights;
  Grid grid;

  Field(GridShape shape, std::size_t labels, Connectivity connectivity, Random& random,
        double largest_cost = 4, double largest_weight = 1)
      : costs(shape.pixels() * labels), grid{.neighbourhood = {connectivity}} {
    const std::size_t directions = grid.neighbourhood.directions(shape).size();
    weights.resize(shape.pixels() * directions);
    for (double& cost : costs) cost = random.uniform(0, largest_cost);
    for (double& weight : weights) weight = random.uniform(0, largest_weight);
    grid.unary = UnaryCosts::from_costs({costs, shape, labels});
    grid.edge_weights = {weights, shape, directions};
  }
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
};

// An image or a volume of at most that many pixels, often just one wide or high.
inline GridShape small_shape(Random& random, std::size_t most) {
  for (;;) {
    const GridShape shape{1 + random.below(5), 1 + random.below(4), 1 + random.below(2)};
    if (shape.pixels() <= most) return shape;
  }
}

inline Connectivity any_connectivity(Random& random) {
  return random.below(2) == 0 ? Connectivity::faces : Connectivity::corners;
}

}  // namespace sepset::test
