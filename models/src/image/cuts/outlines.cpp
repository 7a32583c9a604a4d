#include "cuts/outlines.hpp"

#include <algorithm>

#include "cuts/regions.hpp"
#include "sepset/inference/moves.hpp"
#include "sepset/models/image/image.hpp"

namespace sepset::interactive {
namespace {

constexpr int reach = 3;  // Pixels on each side of an outline.
constexpr std::size_t tile_side = 96;
constexpr std::size_t overlap = 8;  // So that neighbouring tiles agree where they meet.

// A tile's own pixels along an axis, and those that it sees.
struct Extent {
  std::size_t begin;
  std::size_t end;
  std::size_t seen_begin;
  std::size_t seen_size;

  Extent(std::size_t index, std::size_t length)
      : begin(index * tile_side),
        end(std::min(begin + tile_side, length)),
        seen_begin(begin - std::min(begin, overlap)),
        seen_size(std::min(end + overlap, length) - seen_begin) {}
};

// Calls visit(pixel, x, y, z) for a tile's own pixels, with x and y counted within what it sees.
template <class Visit>
void for_each_own(const GridShape& shape, const Extent& xs, const Extent& ys, Visit visit) {
  for (std::size_t z = 0; z < shape.depth; ++z) {
    for (std::size_t y = ys.begin; y < ys.end; ++y) {
      for (std::size_t x = xs.begin; x < xs.end; ++x) {
        visit(shape.pixel(x, y, z), x - xs.seen_begin, y - ys.seen_begin, z);
      }
    }
  }
}

// The labels, with `unmarked` near their outlines.
Assignment free_outlines(const GridShape& shape, Assignment pins) {
  for (int step = 0; step < reach; ++step) {
    const Assignment before = pins;
    for_each_pair(shape, [&](std::size_t p, std::size_t q) {
      if (before[p] != before[q]) pins[p] = pins[q] = unmarked;
    });
  }
  return pins;
}

}  // namespace

Assignment cut_once(const Grid& grid, const Assignment* start, const Budget& budget) {
  if (grid.num_labels() == 2) return minimum_cut(grid, budget).labels;
  return expansion_moves(grid, {.budget = budget, .max_iterations = 2, .start = start}).labels;
}

Assignment move_outlines(const Grid& grid, const Assignment& labels, Budget budget,
                         const ThreadPool& pool) {
  const GridShape& shape = grid.shape();
  const std::size_t across = (shape.width + tile_side - 1) / tile_side;
  const std::size_t down = (shape.height + tile_side - 1) / tile_side;
  budget.threads = 1;
  Assignment moved = labels;
  pool.for_each(across * down, [&](std::size_t index) {
    const Extent xs(index % across, shape.width);
    const Extent ys(index / across, shape.height);
    const GridShape seen{xs.seen_size, ys.seen_size, shape.depth};
    Assignment start;
    for (std::size_t row = 0; row < seen.rows(); ++row) {
      const State* const from =
          &labels[shape.pixel(xs.seen_begin, ys.seen_begin + row % seen.height, row / seen.height)];
      start.insert(start.end(), from, from + seen.width);
    }
    if (std::ranges::count(start, start[0]) == std::ssize(start)) return;

    Grid tile = grid;
    tile.unary =
        UnaryCosts::from_costs(grid.unary.values().crop(seen, xs.seen_begin, ys.seen_begin));
    tile.edge_weights = grid.edge_weights.crop(seen, xs.seen_begin, ys.seen_begin);
    const Assignment pins = free_outlines(seen, start);
    tile.unary.pin({pins, seen}, unmarked);
    const Assignment found = cut_once(tile, &start, budget);
    for_each_own(shape, xs, ys, [&](std::size_t p, std::size_t x, std::size_t y, std::size_t z) {
      moved[p] = found[seen.pixel(x, y, z)];
    });
  });
  return moved;
}

}  // namespace sepset::interactive
