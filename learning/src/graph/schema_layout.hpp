#pragma once

#include <cstdint>
#include <vector>

#include "sepset/learning/graph/schema.hpp"

namespace sepset::crf {

// Where each group's rows of weights begin, and then the total.
[[nodiscard]] std::vector<std::size_t> first_rows(const GraphSchema& schema);

// Throws unless weights of the one schema mean the same under the other.
void require_same_rows(const GraphSchema& one, const GraphSchema& other);

// A factor's potentials are a matrix like that of its group's weights. Inference needs its table,
// which is the same unless entries are tied. Both have rows of SchemaLayout::stride.
struct GroupLayout {
  std::size_t first_row = 0;  // Of its weights.
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t table_rows = 0;
  std::size_t table_columns = 0;
  bool has_bias = false;
  bool has_zero_column = false;          // After the others, for the entries that are held at 0.
  std::vector<std::uint32_t> sources;    // If tied, the place in the matrix of each in the table.
  std::vector<std::uint32_t> forbidden;  // Places in the table.

  [[nodiscard]] bool is_tied() const { return !sources.empty(); }
  [[nodiscard]] std::size_t feature_row(std::uint32_t feature) const {
    return first_row + (std::size_t{feature} + 1) * rows;
  }
};

struct SchemaLayout {
  // The schema must have been checked.
  explicit SchemaLayout(const GraphSchema& schema);

  std::size_t row_size = 1;  // The most columns in use.
  std::size_t stride = 0;
  std::size_t num_rows = 0;  // Of weights.
  std::vector<GroupLayout> groups;
};

}  // namespace sepset::crf
