#include "sampling/annealing_path.hpp"

#include <cmath>

#include "local/potentials.hpp"
#include "log_sum.hpp"

namespace sepset::sampling {

AnnealingPath::AnnealingPath(const FactorGraph& graph) {
  Marginals own = variable_rows(graph);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    if (scope.size() == 1) {
      std::ranges::transform(own[scope[0]], table, own[scope[0]].begin(), std::plus());
    } else {
      first_log_partition_ += std::ranges::max(table);
    }
  }
  for (Variable v = 0; v < own.size(); ++v) {
    double log_sum = forbidden;
    for (const double score : own[v]) log_sum = log_add(log_sum, score);
    first_log_partition_ += log_sum;
  }

  // With zeros, the other entries come in early, while the runs can still move freely.
  const bool zeros = has_zeros(graph);
  const double spread = std::max(local::largest_spread(graph), 1e-3);
  const auto factors = static_cast<double>(graph.num_factors() + 1);
  depth_ = zeros ? 2 * spread + std::log(factors) + 8 : spread;
  deepest_ = zeros ? factors * (spread + 8) : spread;
  full_scale_ = std::min(spread, zeros ? 5.0 : 50.0);
}

Softening AnnealingPath::at(double time) const {
  // The depth grows geometrically once it is over 1, as less happens in the cold.
  const double depth = std::expm1(time * std::log1p(depth_));
  return {.scale = std::clamp(depth / full_scale_, 1e-30, 1.0), .floor = -depth};
}

}  // namespace sepset::sampling
