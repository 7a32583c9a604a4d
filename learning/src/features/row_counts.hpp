#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "sepset/learning/row_placement.hpp"

namespace sepset {

// A tally that takes time only for the rows that it has counted.
class RowCounts {
 public:
  explicit RowCounts(std::size_t rows) : counts_(rows, 0) {}

  // The count must be above 0.
  void add(std::size_t row, double count) {
    if (counts_[row] == 0) counted_.push_back(static_cast<std::uint32_t>(row));
    counts_[row] += count;
  }

  // Calls visit(row, count) for those that have reached `least`, and starts again.
  void drain(double least, auto visit) {
    for (const std::uint32_t row : counted_) {
      const double count = std::exchange(counts_[row], 0);
      if (count >= least * (1 - 1e-9)) visit(row, count);  // Ten weights of 0.1 sum to under 1.
    }
    counted_.clear();
  }

 private:
  Buffer<double> counts_;
  std::vector<std::uint32_t> counted_;
};

// For each column, the rows whose weight in it is not 0.
inline std::vector<std::vector<std::uint32_t>> rows_by_column(SparseRowsView weights,
                                                              std::size_t columns) {
  std::vector<std::vector<std::uint32_t>> rows(columns);
  for (std::uint32_t row = 0; row + 1 < weights.starts.size(); ++row) {
    for (std::size_t k = weights.starts[row]; k < weights.starts[row + 1]; ++k) {
      if (weights.values[k] != 0) rows[weights.columns[k]].push_back(row);
    }
  }
  return rows;
}

}  // namespace sepset
