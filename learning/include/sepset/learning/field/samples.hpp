#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

// Joint observations of discrete variables: a column for each variable, and a row for each sample.
struct Samples {
  using Cell = std::uint16_t;  // A state, or `missing`.
  static constexpr Cell missing = std::numeric_limits<Cell>::max();

  struct Column {
    std::size_t num_states = 0;
    std::vector<Cell> cells;
  };

  std::vector<Column> columns;
  std::vector<double> weights;  // For each row, how many samples it stands for.

  [[nodiscard]] std::size_t num_variables() const { return columns.size(); }
  [[nodiscard]] std::size_t num_rows() const { return weights.size(); }
  [[nodiscard]] double total_weight() const;
  // For each row, 1 if it has a missing cell.
  [[nodiscard]] std::vector<std::uint8_t> gaps() const;
  // Where a row falls in a table on these variables, unless it lacks one of them.
  [[nodiscard]] std::optional<std::size_t> entry(std::span<const Variable> scope,
                                                 std::size_t row) const {
    std::size_t index = 0;
    for (const Variable v : scope) {
      if (columns[v].cells[row] == missing) return std::nullopt;
      index = index * columns[v].num_states + columns[v].cells[row];
    }
    return index;
  }

  // Throws unless the columns are equally long, their states in range, and the weights finite, not
  // negative and not all 0.
  void check() const;
  // Throws also unless the columns are the graph's variables.
  void check(const FactorGraph& graph) const;
};

// Assignments of the graph's variables, such as a sampler gives, each of weight 1.
[[nodiscard]] Samples samples_of(const FactorGraph& graph, std::span<const Assignment> rows);

// The distinct rows of these columns, each with the sum of its weights. `row_of` is told which of
// them each sample became.
[[nodiscard]] Samples tally(const Samples& samples, std::span<const Variable> variables,
                            std::vector<std::uint32_t>* row_of = nullptr);

// Without the rows that have a missing cell or no weight.
[[nodiscard]] Samples complete_rows(Samples samples);

}  // namespace sepset
