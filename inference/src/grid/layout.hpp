#pragma once

#include <cstddef>
#include <vector>

#include "local/layout.hpp"
#include "sepset/graph/grid.hpp"

// A Grid as the local engines sweep it, with nothing stored about its structure.
//
// The columns are cut into one strip for each vector lane, S columns wide. Pixel (x, row) is in
//
//   block row * S + x,   lane x / S,
//
// so each strip runs one row behind the strip to its left. Then no two pixels of a block are
// neighbours, and going through the blocks in order gives what going through the pixels would. In
// each direction, all neighbours of a block are in one other block, at a fixed distance: in the
// same lanes or, at the side of a strip, one lane over.
//
// An array has some rows of one vector for each block, and a margin of blocks at both ends. Edges
// that do not exist have weight 0, and lanes without a pixel allow only label 0.
namespace sepset::local {

// Slot 2 d is the edge in direction d, and slot 2 d + 1 the one that arrives from that direction.
struct GridSlot {
  std::ptrdiff_t blocks;  // From a block to its neighbours'.
  int dx;
};

// Blocks that one thread sweeps. Bands go side by side, and then the seams between them do.
struct GridPart {
  std::size_t begin;
  std::size_t end;
  bool is_seam;
};

enum class GridOrder { forward, backward };

// Sweeps take turns, so that no direction is favoured.
[[nodiscard]] inline GridOrder order_of(std::size_t sweep) {
  return sweep % 2 == 0 ? GridOrder::forward : GridOrder::backward;
}

struct GridLayout {
  GridLayout(const Grid& grid, std::size_t num_lanes, std::size_t threads);

  [[nodiscard]] std::size_t block_of(std::size_t row, std::size_t x) const {
    return margin + row * strip + x;
  }
  [[nodiscard]] std::size_t array_size(std::size_t rows) const {
    return (blocks + 2 * margin) * rows * lanes;
  }

  // Calls visit(lane, pixel) for the lanes of a block that have a pixel.
  void for_each_pixel(std::size_t index, auto visit) const {
    std::size_t row = (index - margin) / strip;
    std::size_t x = (index - margin) % strip;
    for (std::size_t lane = 0; x < shape.width; ++lane, --row, x += strip) {
      if (row < shape.rows()) visit(lane, row * shape.width + x);  // Below 0, it has wrapped.
    }
  }

  GridShape shape;
  std::size_t lanes;
  std::size_t strip;
  std::size_t blocks;
  std::size_t margin = 0;  // A multiple of the strip, and further than any neighbour.
  Block block{};           // The sizes of every one.
  std::vector<GridSlot> slots;
  std::vector<GridPart> bands;
  std::vector<GridPart> seams;
};

}  // namespace sepset::local
