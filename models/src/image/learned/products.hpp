#pragma once

#include <cstddef>

namespace sepset::learned {

// A matrix with any layout, so that its transpose is a view too.
struct Strided {
  const float* values;
  std::size_t rows;
  std::size_t columns;
  std::size_t row_step;
  std::size_t column_step = 1;

  [[nodiscard]] Strided transposed() const {
    return {values, columns, rows, column_step, row_step};
  }
};

// sum += left right. The rows of `right` and `sum` have `stride` numbers, a padded() size.
void add_product(const Strided& left, const float* right, float* sum, std::size_t stride);
void add_product(const Strided& left, const double* right, double* sum, std::size_t stride);

// Of a padded() number of positive values.
void take_logs(float* values, std::size_t count);

}  // namespace sepset::learned
