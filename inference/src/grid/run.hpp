#pragma once

#include <string_view>

#include "grid/kernels.hpp"
#include "sepset/inference/grid_engines.hpp"

namespace sepset::local {

// What an engine asks for.
struct GridNeeds {
  const Budget& budget;
  Precision precision;
  bool needs_double;               // If the choice is automatic.
  double dearest_in_float = 1000;  // The most that an edge may then cost.
  std::size_t rows;                // Of its own arrays, for each block.
  std::size_t result_bytes;        // For each pixel.
};

// Checks that the grid fits in memory, and says whether to compute in double.
[[nodiscard]] bool chooses_double(const Grid& grid, const GridNeeds& needs, const ThreadPool& pool);

// A grid laid out in float or double, with the threads that sweep it.
template <class T>
class GridRun {
 public:
  using Scalar = T;

  GridRun(const Grid& grid, const GridNeeds& needs, const ThreadPool& threads);
  GridRun(const GridRun&) = delete;
  GridRun& operator=(const GridRun&) = delete;

  // An array of zeros with that many rows for each block.
  [[nodiscard]] Buffer<T> zeros(std::size_t rows) const;
  // The array that an engine of that name left for this layout; empty if there is none.
  [[nodiscard]] Buffer<T> resume(GridWarmStart* start, std::string_view engine) const;
  void keep(GridWarmStart* start, std::string_view engine, Buffer<T> numbers) const;

  // Each visits every block, and gives the sum, or the largest, of what the kernel returns.
  double total(GridKernel<T> kernel, GridOrder order = GridOrder::forward);
  double largest(GridKernel<T> kernel, GridOrder order);

  // Strong edges freeze the first sweep's choices, so mean field and Gibbs bring the costs in by
  // degrees. This sets the temperature when that many of those sweeps are left; it ends at 1.
  void cool(std::size_t left, std::size_t sweeps);
  [[nodiscard]] bool needs_cooling() const { return dearest_edge_ > 2; }

  // To and from an array of one row.
  [[nodiscard]] Assignment labels(const Buffer<T>& states) const;
  void set_labels(const Assignment& labels, Buffer<T>& states) const;
  // From an array with a row for each label. The unary costs are freed to make room.
  [[nodiscard]] PixelMarginals finish(const Buffer<T>& beliefs);

  // Calls visit(block) for each, on all threads.
  void for_each_block(auto visit) const {
    pool.for_ranges(layout.blocks, [&](std::size_t, std::size_t begin, std::size_t end) {
      for (std::size_t b = begin; b < end; ++b) visit(layout.margin + b);
    });
  }

  const ThreadPool& pool;
  const GridLayout layout;
  GridView<T> view;
  std::vector<GridWorkspace<T>> workspaces;  // One for each band.
  double lowest_costs = 0;                   // The sum of each pixel's, which `unary` leaves out.
  double pair_magnitude = 0;                 // The sum over the edges of the largest |w V|.

 private:
  double load_unary(const Grid& grid);
  double load_weights(const Grid& grid);
  std::vector<double> sweep(GridKernel<T> kernel, GridOrder order);
  [[nodiscard]] std::vector<std::size_t> key(std::string_view engine) const;

  std::stop_token stop_;
  double dearest_edge_ = 0;  // The largest finite |w V|.
  PairCosts<T> pairs_;
  Buffer<T> unary_;
  Buffer<T> weights_;
};

// Gives engine(run), in the precision that suits the grid.
auto run_on_grid(const Grid& grid, const GridNeeds& needs, auto engine) {
  const ThreadPool pool(needs.budget.threads);
  if (chooses_double(grid, needs, pool)) {
    GridRun<double> run(grid, needs, pool);
    return engine(run);
  }
  GridRun<float> run(grid, needs, pool);
  return engine(run);
}

// For a grid that forbids some pairs of labels. Throws Error if it finds no allowed labelling.
[[nodiscard]] Assignment allowed_labels(const Grid& grid, const Budget& budget);

}  // namespace sepset::local
