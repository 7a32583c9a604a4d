#pragma once

#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/learning/field/samples.hpp"

namespace sepset {

// Samples as a row of bits for each state of each variable, for sums and counts that take hundreds
// of samples at a step. A variable with many states is scanned cell by cell instead.
class Indicators {
 public:
  Indicators(const Samples& samples, const ThreadPool& pool);  // The samples must outlive it.

  [[nodiscard]] const Samples& samples() const { return *samples_; }
  // The number of rows, padded. Values are that long, with zeros at the end.
  [[nodiscard]] std::size_t length() const { return length_; }
  // The weight of each state.
  [[nodiscard]] std::span<const double> counts(Variable v) const { return columns_[v].counts; }
  [[nodiscard]] double known_weight(Variable v) const {
    return std::reduce(counts(v).begin(), counts(v).end());
  }

  // For each of the variables and each of its states, the sum of the values of the rows in which
  // it has that state.
  [[nodiscard]] std::vector<double> sums(std::span<const Variable> variables,
                                         std::span<const float> values) const;

  // Calls visit(other, table) with the weights of its states jointly with those of v, which run
  // fastest.
  void for_each_pair(Variable v, std::span<const Variable> others,
                     const std::function<void(Variable, std::span<const double>)>& visit) const;

 private:
  struct Column {
    std::vector<double> counts;
    bool is_packed = false;
    std::size_t first_state = 0;  // 1 if no cell is missing: state 0 is then what the rest leave.
    Buffer<std::uint32_t> bits;
  };

  [[nodiscard]] Column pack(const Samples::Column& source) const;
  [[nodiscard]] const std::uint32_t* bits(Variable v, std::size_t state) const;
  [[nodiscard]] std::vector<double> pair_counts(Variable v, std::span<const Variable> others) const;
  void count_bits(Variable v, Variable other, std::span<double> table) const;
  void count_cells(Variable v, Variable other, std::span<double> table) const;
  void count_by_sums(Variable v, std::span<const Variable> others, std::span<double> tables) const;

  const Samples* samples_;
  std::size_t length_;
  bool is_weighted_;
  std::vector<Column> columns_;
};

}  // namespace sepset
