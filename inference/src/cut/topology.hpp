#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sepset/graph/grid/neighbourhood.hpp"
#include "sepset/graph/support/memory.hpp"

// Who is whose neighbour in a flow network. A node's neighbours are in numbered slots. Edge e has
// the arc 2e, from its lower node, and the arc 2e + 1 back, so `arc ^ 1` reverses an arc.
namespace sepset::cut {

using Node = std::ptrdiff_t;
using Arc = std::ptrdiff_t;
using StoredNode = std::int32_t;

inline std::ptrdiff_t edge_of(Arc arc) { return arc >> 1; }

// The nodes begin <= n < end.
struct Run {
  Node begin = 0;
  Node end = 0;
};
using Region = std::vector<Run>;

inline void extend(Region& region, Node begin, Node end) {
  if (begin == end) return;
  if (!region.empty() && region.back().end == begin) {
    region.back().end = end;
  } else {
    region.push_back({begin, end});
  }
}

template <class Visit>
void for_nodes(const Region& region, Visit visit) {
  for (const auto [begin, end] : region) {
    for (Node node = begin; node < end; ++node) visit(node);
  }
}

// Blocks that fit a core's cache, and the seams that keep them from touching.
struct Tiling {
  std::vector<Region> blocks;
  Region seams;
};
[[nodiscard]] Tiling tile_grid(const GridShape& shape);

// An array that may also be indexed a little before its start and after its end.
template <class T>
class Padded {
 public:
  // Only the margins are set.
  Padded(std::size_t size, std::size_t margin, T outside)
      : values_(size + 2 * margin), start_(values_.data() + margin) {
    std::fill_n(values_.data(), margin, outside);
    std::fill_n(start_ + size, margin, outside);
  }
  Padded(const Padded&) = delete;
  Padded& operator=(const Padded&) = delete;

  void fill(T value) {
    std::fill(start_, values_.data() + values_.size() - (start_ - values_.data()), value);
  }
  T& operator[](std::ptrdiff_t index) { return start_[index]; }
  const T& operator[](std::ptrdiff_t index) const { return start_[index]; }

 private:
  Buffer<T> values_;
  T* start_;
};

// A grid, whose neighbours are computed and not stored. Slot 2d leads along direction d, and slot
// 2d + 1 against it. Edges over the border wrap round or end in a margin, and have no capacity.
template <std::size_t Directions>
class Lattice {
 public:
  using Slot = unsigned;
  enum class StoredSlot : std::uint8_t {};  // Unlike a plain byte, it cannot alias other data.

  Lattice(const GridShape& shape, std::span<const Direction> directions) : shape_(shape) {
    std::copy_n(directions.begin(), Directions, directions_.begin());
    for (std::size_t d = 0; d < Directions; ++d) {
      const Node step = directions[d].offset;
      steps_[2 * d] = step;
      steps_[2 * d + 1] = -step;
      arcs_[2 * d + 1] = -step * slots;
      margin_ = std::max(margin_, static_cast<std::size_t>(std::abs(step)));
    }
  }

  [[nodiscard]] std::size_t num_nodes() const { return shape_.pixels(); }
  [[nodiscard]] std::size_t num_edges() const { return num_nodes() * Directions; }
  [[nodiscard]] std::size_t node_margin() const { return margin_; }
  [[nodiscard]] std::size_t arc_margin() const { return margin_ * slots; }
  [[nodiscard]] Tiling tiling() const { return tile_grid(shape_); }

  [[nodiscard]] static Slot degree(Node /*node*/) { return slots; }
  [[nodiscard]] Node head(Node node, Slot slot) const { return node + steps_[slot]; }
  [[nodiscard]] Arc arc(Node node, Slot slot) const { return node * slots + slot + arcs_[slot]; }
  // The slot in which the neighbour has this node.
  [[nodiscard]] Slot back(Node /*node*/, Slot slot) const { return slot ^ 1; }
  [[nodiscard]] std::optional<Arc> arc_between(Node from, Node to) const {
    const auto lower = static_cast<std::size_t>(std::min(from, to));
    for (Slot d = 0; d < Directions; ++d) {
      const auto [begin, end] = directions_[d].columns(shape_, lower / shape_.width);
      const std::size_t x = lower % shape_.width;
      if (steps_[2 * d] != std::abs(to - from) || x < begin || x >= end) continue;
      return arc(from, 2 * d + Slot{to < from});
    }
    return std::nullopt;
  }

  template <class Visit>
  void for_slots(Node /*node*/, Visit visit) const {
#pragma GCC unroll 8
    for (Slot slot = 0; slot < slots; ++slot) visit(slot);
  }
  // Calls visit(neighbour, arc) for the edges of which this is the lower node.
  template <class Visit>
  void for_onward_arcs(Node node, Visit visit) const {
#pragma GCC unroll 4
    for (Slot slot = 0; slot < slots; slot += 2) visit(head(node, slot), node * slots + slot);
  }

  // Visits the slots that pass the test, until a visit returns true. All tests come first, which
  // spares the processor a branch that it could not predict for each.
  template <class Test, class Visit>
  bool find_slot(Node node, Test test, Visit visit) const {
    unsigned passed = 0;
    for_slots(node, [&](Slot slot) { passed |= static_cast<unsigned>(test(slot)) << slot; });
    for (; passed != 0; passed &= passed - 1) {
      if (visit(static_cast<Slot>(std::countr_zero(passed)))) return true;
    }
    return false;
  }

 private:
  static constexpr Arc slots = 2 * Directions;

  GridShape shape_;
  std::array<Direction, Directions> directions_;
  std::size_t margin_ = 0;
  std::array<Node, slots> steps_{};
  std::array<Arc, slots> arcs_{};  // From a node's own arcs to those of the edge's lower node.
};

// Calls job(lattice) with the Lattice of that grid.
template <class Job>
auto with_lattice(const GridShape& shape, const Neighbourhood& neighbourhood, Job job) {
  const std::vector<Direction> directions = neighbourhood.directions(shape);
  if (directions.size() == 2) return job(Lattice<2>(shape, directions));
  if (directions.size() == 3) return job(Lattice<3>(shape, directions));
  if (directions.size() == 4) return job(Lattice<4>(shape, directions));
  return job(Lattice<13>(shape, directions));
}

// Any graph, with the members of a Lattice.
class Adjacency {
 public:
  using Slot = std::uint32_t;
  enum class StoredSlot : std::uint32_t {};
  using Edge = std::pair<std::uint32_t, std::uint32_t>;  // The lower node first.

  Adjacency(std::size_t num_nodes, std::span<const Edge> edges);

  [[nodiscard]] std::size_t num_nodes() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t num_edges() const { return links_.size() / 2; }
  [[nodiscard]] static std::size_t node_margin() { return 0; }
  [[nodiscard]] static std::size_t arc_margin() { return 0; }
  [[nodiscard]] Tiling tiling() const;

  [[nodiscard]] Slot degree(Node node) const { return starts_[node + 1] - starts_[node]; }
  [[nodiscard]] Node head(Node node, Slot slot) const { return link(node, slot).head; }
  [[nodiscard]] Arc arc(Node node, Slot slot) const { return link(node, slot).arc; }
  [[nodiscard]] Slot back(Node node, Slot slot) const { return link(node, slot).back; }
  [[nodiscard]] std::optional<Arc> arc_between(Node from, Node to) const;

  template <class Visit>
  void for_slots(Node node, Visit visit) const {
    for (Slot slot = 0, count = degree(node); slot < count; ++slot) visit(slot);
  }
  template <class Visit>
  void for_onward_arcs(Node node, Visit visit) const {
    for_slots(node, [&](Slot slot) {
      if (head(node, slot) > node) visit(head(node, slot), arc(node, slot));
    });
  }
  template <class Test, class Visit>
  bool find_slot(Node node, Test test, Visit visit) const {
    for (Slot slot = 0, count = degree(node); slot < count; ++slot) {
      if (test(slot) && visit(slot)) return true;
    }
    return false;
  }

 private:
  struct Link {
    std::uint32_t head;
    std::uint32_t arc;
    Slot back;
  };
  [[nodiscard]] const Link& link(Node node, Slot slot) const {
    return links_[starts_[node] + slot];
  }

  Buffer<std::uint32_t> starts_;
  Buffer<Link> links_;
};

}  // namespace sepset::cut
