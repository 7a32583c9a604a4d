#pragma once

#include <cstdint>
#include <memory>

#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "tables/axes.hpp"

namespace sepset {

enum class Semiring {
  scaled,   // Weights, with + and *. Each table has a power of two to keep it in range.
  log_sum,  // Logs, with log-sum-exp and +. Some ten times slower.
  log_max,  // Logs, with max and +.
};

// A scaled weight is 0 or at least this, so that no product of two underflows. Whatever falls
// between is rounded one way throughout, which makes any sum of products a bound.
inline constexpr double smallest_weight = 0x1p-450;
enum class Rounding { down, up };

// The kernels may read this many numbers past the end of a table.
inline constexpr std::size_t table_padding = 8;

// A view. The last variable runs fastest.
struct Table {
  Scope scope;
  double* data = nullptr;
  double peak = 1;            // Of a result, the largest entry.
  std::int64_t exponent = 0;  // A scaled entry stands for itself times 2^exponent.
};

// A layout is quickest if the tables agree on this many of their fastest entries.
inline constexpr std::size_t shortest_tile = 32;

// Computes out = Sum a * b, over the variables that `out` lacks, in a semiring.
class Contractor {
 public:
  Contractor(const FactorGraph& graph, const ThreadPool& pool);
  Contractor(const Contractor&) = delete;
  Contractor& operator=(const Contractor&) = delete;
  ~Contractor();

  // Throws OutOfTime if the deadline passes.
  void contract(Semiring semiring, Table& out, const Table& a, const Table& b,
                const Deadline& deadline);

  // Turns logs of at most 0 into scaled weights.
  void exponentiate(std::span<double> values);

  void start_rounding(Rounding rounding);
  [[nodiscard]] bool has_rounded() const;

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

// About how many nanoseconds a contraction takes on one thread, from its number of products and
// the sizes of its three tables together.
[[nodiscard]] constexpr double contraction_time(double products, double entries) {
  return 0.12 * products + 0.7 * entries;
}

}  // namespace sepset
