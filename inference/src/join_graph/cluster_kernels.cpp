#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "join_graph/cluster_kernels.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "join_graph/cluster_kernels.hpp"
#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

void power_sum_of(const ClusterTable& table, const double* shifts, double* message,
                  std::size_t begin, std::size_t end) {
  const Tag<double> d;
  const auto zero = splat(forbidden);
  for (std::size_t s = begin; s < end; s += lanes<double>) {
    const auto entry = [&](std::size_t x) HWY_ATTR {
      return hn::Add(load(table.logs + x * table.columns + s), splat(shifts[x]));
    };
    auto peak = zero;
    for (std::size_t x = 0; x < table.rows; ++x) peak = hn::Max(peak, entry(x));
    auto sum = hn::Zero(d);
    for (std::size_t x = 0; x < table.rows; ++x) {
      sum = hn::Add(sum, exp_or_zero(hn::Mul(hn::Sub(entry(x), peak), splat(1 / table.weight))));
    }
    const auto value = hn::MulAdd(splat(table.weight), hn::Log(d, sum), peak);
    store(hn::IfThenElse(hn::Gt(peak, zero), value, zero), message + s);
  }
}

void shares_of(const ClusterTable& table, const double* log_sums, double* shares) {
  for (std::size_t start = 0; start < table.rows * table.columns; start += table.columns) {
    for (std::size_t s = 0; s < table.columns; s += lanes<double>) {
      store(exp_or_zero(hn::Sub(load(table.logs + start + s), load(log_sums + s))),
            shares + start + s);
    }
  }
}

// (table - message) / weight, and -inf where the table is or the range has ended.
HWY_INLINE Vec<double> log_ratio(const ClusterTable& table, const double* message, std::size_t x,
                                 std::size_t s, std::size_t end) {
  const auto logs = load(table.logs + x * table.columns + s);
  const auto counts = hn::And(hn::FirstN(Tag<double>(), end - s), hn::Gt(logs, splat(forbidden)));
  return hn::IfThenElse(counts, hn::Mul(hn::Sub(logs, load(message + s)), splat(1 / table.weight)),
                        splat(forbidden));
}

double peak_ratio(const ClusterTable& table, const double* message, std::size_t begin,
                  std::size_t end) {
  auto peak = splat(forbidden);
  for (std::size_t x = 0; x < table.rows; ++x) {
    for (std::size_t s = begin; s < end; s += lanes<double>) {
      peak = hn::Max(peak, log_ratio(table, message, x, s, end));
    }
  }
  return lane_max(peak);
}

// `sums` gets each row's sum, then that of belief * log ratio.
void beliefs_of(const ClusterTable& table, const double* message, const double* above, double peak,
                double* beliefs, double* sums, std::size_t begin, std::size_t end) {
  const Tag<double> d;
  auto moment = hn::Zero(d);
  for (std::size_t x = 0; x < table.rows; ++x) {
    auto sum = hn::Zero(d);
    for (std::size_t s = begin; s < end; s += lanes<double>) {
      const auto ratio = log_ratio(table, message, x, s, end);
      const auto counts = hn::Gt(ratio, splat(peak - 300));  // So that nothing is subnormal.
      const auto belief = hn::IfThenElseZero(
          counts, hn::Mul(load(above + s), exp_or_zero(hn::Sub(ratio, splat(peak)))));
      store(belief, beliefs + x * table.columns + s);
      sum = hn::Add(sum, belief);
      moment = hn::MulAdd(belief, hn::IfThenElseZero(counts, ratio), moment);
    }
    sums[x] = lane_sum(sum);
  }
  sums[table.rows] = lane_sum(moment);
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {
namespace {

// A vector that runs past the end of a row spills into the next, which is written later. Threads
// would break that order, so they need rows of whole vectors.
std::size_t count_parts(const ClusterTable& table, const ThreadPool& pool, bool writes_rows) {
  const bool is_large = table.rows * table.columns >= 1 << 13;
  return is_large && (!writes_rows || table.columns % 8 == 0) ? pool.size() : 1;
}

void for_columns(const ClusterTable& table, const ThreadPool& pool, std::size_t parts, auto task) {
  if (parts == 1) return task(0, 0, table.columns);
  pool.for_ranges((table.columns + 7) / 8,
                  [&](std::size_t part, std::size_t begin, std::size_t end) {
                    task(part, 8 * begin, std::min(8 * end, table.columns));
                  });
}

}  // namespace

void power_sum(const ClusterTable& table, const double* shifts, double* message,
               const ThreadPool& pool) {
  for_columns(table, pool, count_parts(table, pool, false),
              [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
                SEPSET_DISPATCH(power_sum_of)(table, shifts, message, begin, end);
              });
}

void normalise_columns(const ClusterTable& table, double* log_sums, double* shares) {
  const std::vector<double> no_shifts(table.rows);
  SEPSET_DISPATCH(power_sum_of)(table, no_shifts.data(), log_sums, 0, table.columns);
  SEPSET_DISPATCH(shares_of)(table, log_sums, shares);
}

BeliefSums find_beliefs(const ClusterTable& table, const double* message, const double* above,
                        double* beliefs, std::span<double> marginal, const ThreadPool& pool) {
  const std::size_t parts = count_parts(table, pool, true);
  const std::size_t stride = table.rows + 1;
  std::vector<double> sums(parts * stride, forbidden);
  for_columns(table, pool, parts, [&](std::size_t part, std::size_t begin, std::size_t end) {
    sums[part] = SEPSET_DISPATCH(peak_ratio)(table, message, begin, end);
  });
  const double peak = std::ranges::max(sums);
  for_columns(table, pool, parts, [&](std::size_t part, std::size_t begin, std::size_t end) {
    SEPSET_DISPATCH(beliefs_of)(table, message, above, peak, beliefs, &sums[part * stride], begin,
                                end);
  });
  for (std::size_t k = stride; k < sums.size(); ++k) sums[k % stride] += sums[k];
  const double total = std::reduce(sums.data(), &sums[table.rows]);
  const auto rows = static_cast<double>(table.rows);
  for (std::size_t x = 0; x < table.rows; ++x) marginal[x] = total > 0 ? sums[x] / total : 1 / rows;
  return {total, total > 0 ? -sums[table.rows] / total : 0};
}

}  // namespace sepset
#endif
