#include "cut/grid_energy.hpp"

namespace sepset::cut {
namespace {

std::size_t edge_margin(const Grid& grid) {
  const std::vector<Direction> directions = grid.directions();
  std::ptrdiff_t longest = 0;
  for (const Direction& direction : directions)
    longest = std::max(longest, std::abs(direction.offset));
  return static_cast<std::size_t>(longest) * directions.size();
}

}  // namespace

GridEnergy::GridEnergy(const Grid& grid, const ThreadPool& pool)
    : size_(static_cast<Node>(grid.num_pixels())),
      num_labels_(grid.num_labels()),
      unary_(grid.num_pixels() * num_labels_),
      weights_(grid.num_pixels() * grid.directions().size(), edge_margin(grid), 0) {
  const std::size_t width = grid.shape().width;
  const std::size_t directions = grid.directions().size();
  pool.for_ranges(grid.shape().rows(), [&](std::size_t, std::size_t first, std::size_t end) {
    std::vector<double> planes(directions * width);
    for (std::size_t row = first; row < end; ++row) {
      grid.unary.read_planes(row, &unary_[row * width], grid.num_pixels());
      grid.read_weights(row, planes.data(), width);
      double* to = &weights_[static_cast<Node>(row * width * directions)];
      for (std::size_t x = 0; x < width; ++x) {
        for (std::size_t d = 0; d < directions; ++d) *to++ = planes[d * width + x];
      }
    }
  });

  if (grid.compatibility.kind() == CompatibilityKind::matrix) {
    table_ = grid.compatibility.costs(num_labels_);
    row_step_ = static_cast<std::ptrdiff_t>(num_labels_);
    return;
  }
  origin_ = static_cast<std::ptrdiff_t>(num_labels_) - 1;
  row_step_ = -1;
  for (std::ptrdiff_t gap = -origin_; gap <= origin_; ++gap) {
    table_.push_back(grid.compatibility.cost(0, static_cast<State>(std::abs(gap))));
  }
}

double GridEnergy::bytes(const Grid& grid) {
  return 8.0 * grid.num_pixels() * (grid.num_labels() + grid.directions().size());
}

}  // namespace sepset::cut
