#pragma once

#include <cstddef>
#include <span>

#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {

// A cluster's log table: a row for each state x of its first variable, and a column for each entry
// s of its message. It and the arrays by column are padded by a vector.
struct ClusterTable {
  const double* logs;
  std::size_t rows;
  std::size_t columns;
  double weight;
};

// message(s) = weight * log Sum_x exp((table(x, s) + shifts(x)) / weight)
void power_sum(const ClusterTable& table, const double* shifts, double* message,
               const ThreadPool& pool);

// For a weight of 1 and whole vectors of columns: each column's log sum, and its entries' shares.
void normalise_columns(const ClusterTable& table, double* log_sums, double* shares);

struct BeliefSums {
  double total = 0;
  double entropy = 0;  // Of x given s, if the message is the table's power sum.
};

// belief(x, s) is in proportion to above(s) * exp((table(x, s) - message(s)) / weight). The
// marginal of x and the entropy are normalised; the beliefs sum to `total`.
BeliefSums find_beliefs(const ClusterTable& table, const double* message, const double* above,
                        double* beliefs, std::span<double> marginal, const ThreadPool& pool);

}  // namespace sepset
