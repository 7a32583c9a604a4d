#include "cut/topology.hpp"

#include <fmt/core.h>

#include <limits>
#include <numeric>

#include "sepset/graph/support/error.hpp"

namespace sepset::cut {
namespace {

constexpr std::size_t block_nodes = 1 << 14;  // With their arcs, about a megabyte.

// Cuts an axis into pieces of about `side`.
std::vector<Run> pieces_of(std::size_t length, std::size_t side) {
  const std::size_t count = std::max<std::size_t>(1, (length + side / 2) / side);
  std::vector<Run> pieces;
  pieces.reserve(count);
  for (std::size_t k = 0; k < count; ++k) {
    pieces.push_back(
        {static_cast<Node>(length * k / count), static_cast<Node>(length * (k + 1) / count)});
  }
  return pieces;
}

}  // namespace

// The last layer of a tile along each axis is seam. That also holds at the border, where edges
// wrap round into other tiles.
Tiling tile_grid(const GridShape& shape) {
  if (shape.pixels() <= 2 * block_nodes) {
    return {.blocks = {Region{{0, static_cast<Node>(shape.pixels())}}}};
  }
  const bool is_volume = shape.depth > 1;
  Tiling tiling;
  const auto add_tile = [&](Run xs, Run ys, Run zs) {
    Region& block = tiling.blocks.emplace_back();
    for (Node z = zs.begin; z < zs.end; ++z) {
      for (Node y = ys.begin; y < ys.end; ++y) {
        const auto row = static_cast<Node>(shape.pixel(0, y, z));
        const bool is_seam =
            y + 1 == ys.end || (z + 1 == zs.end && std::cmp_less(zs.end, shape.depth));
        const Node seam = is_seam ? xs.begin : xs.end - 1;
        extend(block, row + xs.begin, row + seam);
        extend(tiling.seams, row + seam, row + xs.end);
      }
    }
  };
  const std::size_t side = is_volume ? 16 : 128;
  for (const Run zs : pieces_of(shape.depth, side)) {
    for (const Run ys : pieces_of(shape.height, side)) {
      for (const Run xs : pieces_of(shape.width, is_volume ? 64 : side)) add_tile(xs, ys, zs);
    }
  }
  return tiling;
}

Adjacency::Adjacency(std::size_t num_nodes, std::span<const Edge> edges) {
  constexpr std::size_t most = std::numeric_limits<StoredNode>::max();
  if (num_nodes > most || edges.size() > most) {
    throw Error(fmt::format("a graph cut takes at most {} variables, and as many edges.", most));
  }
  starts_.assign(num_nodes + 1, 0);
  for (const auto& [p, q] : edges) {
    ++starts_[p + 1];
    ++starts_[q + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  links_.resize(2 * edges.size());
  std::vector<Slot> filled(num_nodes);
  for (std::uint32_t edge = 0; edge < edges.size(); ++edge) {
    const auto [p, q] = edges[edge];
    links_[starts_[p] + filled[p]] = {q, 2 * edge, filled[q]};
    links_[starts_[q] + filled[q]] = {p, 2 * edge + 1, filled[p]};
    ++filled[p];
    ++filled[q];
  }
}

std::optional<Arc> Adjacency::arc_between(Node from, Node to) const {
  for (Slot slot = 0; slot < degree(from); ++slot) {
    if (head(from, slot) == to) return arc(from, slot);
  }
  return std::nullopt;
}

// Neighbours mostly have near numbers, so a block is a range.
Tiling Adjacency::tiling() const {
  Tiling tiling;
  for (const Run range : pieces_of(num_nodes(), block_nodes)) {
    Region& block = tiling.blocks.emplace_back();
    for (Node node = range.begin; node < range.end; ++node) {
      bool is_seam = false;
      for_slots(node, [&](Slot slot) { is_seam |= head(node, slot) >= range.end; });
      extend(is_seam ? tiling.seams : block, node, node + 1);
    }
  }
  return tiling;
}

}  // namespace sepset::cut
