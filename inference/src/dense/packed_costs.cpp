#include "dense/packed_costs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sepset::dense {
namespace {

bool has_large_cost(std::span<const float> costs) {
  unsigned found = 0;
  for (const float cost : costs) {
    found |= static_cast<unsigned>(std::abs(cost) > 1000) & static_cast<unsigned>(cost < HUGE_VALF);
  }
  return found != 0;
}

double lower(std::span<const double> costs, std::size_t labels, float* out) {
  double total = 0;
  for (std::size_t at = 0; at < costs.size(); at += labels) {
    const double least = std::ranges::min(costs.subspan(at, labels));
    for (std::size_t k = at; k < at + labels; ++k) out[k] = static_cast<float>(costs[k] - least);
    total += least;
  }
  return total;
}

}  // namespace

PackedCosts::PackedCosts(const UnaryCosts& unary, const ThreadPool& pool) {
  const GridShape& shape = unary.shape();
  const std::size_t labels = unary.num_labels();
  const std::size_t length = shape.width * labels;
  values.resize(shape.rows() * length);

  std::vector<double> lowered(pool.size());
  pool.for_ranges(shape.rows(), [&](std::size_t part, std::size_t begin, std::size_t end) {
    Buffer<double> exact;
    for (std::size_t row = begin; row < end; ++row) {
      float* const costs = &values[row * length];
      if (unary.values().type() != ElementType::float64) {
        unary.read_row(row, costs);
        if (!has_large_cost({costs, length})) continue;
      }
      exact.resize(length);
      unary.read_row(row, exact.data());
      lowered[part] += lower(exact, labels, costs);
    }
  });
  lowered_by = std::accumulate(lowered.begin(), lowered.end(), 0.0);
}

}  // namespace sepset::dense
