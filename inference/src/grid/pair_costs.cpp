#include "grid/pair_costs.hpp"

#include <algorithm>
#include <cmath>

namespace sepset::local {
namespace {

template <class T>
void load_matrices(const Compatibility& compatibility, PairCosts<T>& pairs) {
  const std::size_t labels = pairs.labels;
  const std::vector<double> costs = compatibility.costs(labels);
  double lowest = std::ranges::min(costs);
  if (std::isinf(lowest)) lowest = 0;
  double highest = lowest;
  for (std::vector<T>& matrix : pairs.matrices) matrix.resize(costs.size());
  for (std::size_t k = 0; k < costs.size(); ++k) {
    if (std::isfinite(costs[k])) highest = std::max(highest, costs[k]);
    const auto cost = static_cast<T>(std::min<double>(costs[k], std::numeric_limits<T>::max()));
    pairs.matrices[0][k] = pairs.matrices[1][k % labels * labels + k / labels] = cost;
  }
  pairs.lowest = static_cast<T>(lowest);
  pairs.highest = static_cast<T>(highest);
  pairs.symmetric = pairs.matrices[0] == pairs.matrices[1];
}

template <class T>
void load_potentials(const Grid& grid, PairCosts<T>& pairs) {
  for (const Direction& direction : grid.directions()) {
    const double weight = grid.weight / direction.length;
    const double best = weight >= 0 ? pairs.lowest : pairs.highest;
    for (const std::vector<T>& matrix : pairs.matrices) {
      std::ranges::transform(
          matrix, pairs.potentials.emplace_back(matrix.size()).begin(),
          [&](T cost) { return static_cast<T>(std::exp(weight * (best - cost))); });
    }
  }
}

}  // namespace

template <class T>
PairCosts<T>::PairCosts(const Grid& grid)
    : kind(grid.compatibility.kind()),
      labels(grid.num_labels()),
      forbids(grid.compatibility.forbids()),
      message_floor(std::numeric_limits<T>::lowest()) {
  if (kind == CompatibilityKind::matrix) {
    load_matrices(grid.compatibility, *this);
    if (grid.edge_weights.empty()) load_potentials(grid, *this);
    return;
  }
  const double far = grid.compatibility.cost(0, static_cast<State>(labels - 1));
  profile.push_back(0);
  for (State gap = 1; grid.compatibility.cost(0, gap) < far; ++gap) {
    profile.push_back(static_cast<T>(grid.compatibility.cost(0, gap)));
  }
  highest = profile.emplace_back(static_cast<T>(far));
}

template struct PairCosts<float>;
template struct PairCosts<double>;

}  // namespace sepset::local
