#pragma once

#include <vector>

#include "cut/topology.hpp"
#include "sepset/graph/grid.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset::cut {

// The costs of a Grid that forbids no pair of labels, laid out for moves, with the members of a
// GraphEnergy.
class GridEnergy {
 public:
  GridEnergy(const Grid& grid, const ThreadPool& pool);
  [[nodiscard]] static double bytes(const Grid& grid);

  [[nodiscard]] std::size_t num_labels() const { return num_labels_; }
  [[nodiscard]] std::size_t num_labels(Node /*node*/) const { return num_labels_; }
  [[nodiscard]] static bool forbids_pairs() { return false; }

  [[nodiscard]] double unary(Node node, State label) const { return unary_[label * size_ + node]; }
  [[nodiscard]] double pair(std::ptrdiff_t edge, State a, State b) const {
    return weights_[edge] * table_[origin_ + a * row_step_ + b];
  }

 private:
  Node size_;
  std::size_t num_labels_;
  Buffer<double> unary_;    // [label][pixel]
  Padded<double> weights_;  // [pixel][direction]
  // Where V depends on b - a alone, its rows overlap.
  std::vector<double> table_;
  std::ptrdiff_t origin_ = 0;
  std::ptrdiff_t row_step_ = 0;
};

}  // namespace sepset::cut
