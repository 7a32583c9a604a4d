#include "sampling/annealing_path.hpp"

#include <cmath>

#include "local/potentials.hpp"
#include "log_sum.hpp"

namespace sepset::sampling {

AnnealingPath::AnnealingPath(const FactorGraph& graph) {
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    if (scope.size() != 1) first_log_partition_ += std::ranges::max(table);
  }
  Ragged<double> unary = summed_unaries(graph);
  double unary_spread = 0;
  for (Variable v = 0; v < unary.size(); ++v) {
    const auto [lowest, peak] = std::ranges::minmax(unary[v]);
    unary_spread = std::max(unary_spread, peak - lowest);
    first_log_partition_ += peak;
    for (double& score : unary[v]) score -= peak;
  }
  constexpr double mild_spread = 5;  // Stronger unaries would send every run the same way.
  first_unary_scale_ = mild_spread / std::max(unary_spread, mild_spread);
  for (Variable v = 0; v < unary.size(); ++v) {
    double log_sum = forbidden;
    for (const double score : unary[v]) log_sum = log_add(log_sum, first_unary_scale_ * score);
    first_log_partition_ += log_sum;
  }

  const bool zeros = has_zeros(graph);
  const double spread = std::max(local::largest_spread(graph), 1e-3);
  const auto factors = static_cast<double>(graph.num_factors() + 1);
  depth_ = zeros ? 3 * spread + std::log(factors) + 8 : spread;
  deepest_ = zeros ? factors * (spread + 8) : spread;
}

Softening AnnealingPath::at(double time) const {
  // The depth grows geometrically once it is over 1, as less happens in the cold.
  const double depth = std::expm1(time * std::log1p(depth_));
  const double scale = std::max(depth / depth_, 1e-30);
  return {.scale = scale, .floor = -depth, .unary_scale = std::max(scale, first_unary_scale_)};
}

}  // namespace sepset::sampling
