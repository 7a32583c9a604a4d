#pragma once

#include "sepset/graph/support/memory.hpp"
#include "tables/contraction.hpp"

namespace sepset {

// The loops of a contraction, from the inside out:
//   the tile      runs along the vector lanes. It is the fastest axes of one of the tables.
//   terms, rows   are the summed and the kept axes of a block, which stays in cache.
//   outer terms, outer rows   are the rest.
struct LoopNest {
  static constexpr std::size_t out = 0;  // The tables, as axes number them.
  static constexpr std::size_t a = 1;
  static constexpr std::size_t b = 2;

  // How a table lies along the tile. A scattered one is copied to or from a buffer by the block.
  enum class Lie { contiguous, constant, scattered };

  struct Access {
    Lie lie = Lie::contiguous;
    std::vector<std::size_t> rows;  // Offsets in the table, or for a scattered input in its buffer.
    std::vector<std::size_t> terms;  // Likewise.
    std::vector<std::size_t> lanes;  // If scattered, the table's offsets along the tile.
    std::vector<std::size_t> tiles;  // For a scattered input, the offset of each tile to copy.
  };

  // Without a tile, for tables too small to repay one.
  void plan_plainly(const Axes& axes, std::size_t kept);
  void plan(const Axes& axes);

  std::size_t tile = 1;
  std::size_t padded_tile = 1;
  std::array<Access, 3> access;
  // For a scattered output: the lane of each of its `lanes`, and the further lanes to add to it.
  std::vector<std::size_t> kept_lanes;
  std::vector<std::size_t> summed_lanes;
  Axes outer_terms;
  Axes outer_rows;

 private:
  void arrange(const Axes& axes, std::size_t tile_length);
  void choose_block();
  [[nodiscard]] double cost() const;
  void list_input(std::size_t table);
  void list_output();

  std::array<Axes, 3> sorted_axes_;
  std::array<double, 3> block_sizes_ = {};
  Axes tile_axes_;
  Axes rest_;
  Axes terms_;
  Axes rows_;
  Axes scratch_;
};

// How results are scaled and rounded, and what was seen among them.
struct Finish {
  double scale = 1;
  double rounded_weight = 0;  // What a positive weight below smallest_weight becomes.
  double peak = forbidden;
  bool has_rounded = false;
};

// The vector code for one semiring. `sums` has a padded tile for each row of a block.
struct ContractionKernels {
  void (*plain)(const LoopNest& nest, const double* a, const double* b, double* out,
                Finish& finish);
  void (*multiply)(const LoopNest& nest, const double* a, const double* b, double* sums,
                   bool is_first);
  void (*add)(const double* more, double* sums, std::size_t size);
  void (*store)(const LoopNest& nest, const double* sums, double* out, Finish& finish);
  void (*exponentiate)(std::span<double> values, Finish& finish);
};
[[nodiscard]] const ContractionKernels& contraction_kernels(Semiring semiring);

}  // namespace sepset
