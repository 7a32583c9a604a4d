#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "cut/network.hpp"
#include "sepset/inference/results.hpp"

namespace sepset::cut {

// Like &&, but without branches.
inline bool all_hold(auto... tests) { return (static_cast<unsigned>(tests) & ...) != 0; }

// Augmenting paths from two forests that are repaired, not rebuilt, after each path (Boykov and
// Kolmogorov, 2004). Nodes with positive excess are the roots of the source's forest, and those
// with negative excess of the sink's. A search touches nothing beyond closed nodes, so those of
// different blocks can run side by side.
template <class Topology>
class Network<Topology>::Search {
 public:
  // All nodes next to the region must be closed.
  Search(Network& network, const Region& region, const Deadline& deadline, std::uint32_t clock)
      : net_(network), region_(region), deadline_(deadline), clock_(clock) {
    const double arcs_per_node = 2.0 * graph().num_edges() / (graph().num_nodes() + 1);
    for (const auto [begin, end] : region)
      allowance_ += patience * (end - begin) * (1 + arcs_per_node);
    steps_left_ = static_cast<std::int64_t>(allowance_);
  }

  [[nodiscard]] std::uint32_t clock() const { return clock_; }

  void solve(Start start) {
    check_deadline();
    for_nodes(region_, [&](Node node) {
      if (start == Start::both_sides || net_.excess[node] < 0) net_.carry_deficit(node);
      plant(node);
    });
    scan(start);
    finish();
  }

  // Takes in a node that was closed, or whose excess or arcs have changed (Kohli and Torr, 2005).
  void replant(Node node) {
    const Tree before = net_.tree_[node];
    plant(node);
    activate(node);
    graph().for_slots(node, [&](Slot slot) {
      const Tree tree = tree_at(node, slot);
      if (tree != Tree::source && tree != Tree::sink) return;
      const Node other = graph().head(node, slot);
      if (tree != net_.tree_[node]) activate(other);
      if (tree == before && is_child(node, slot)) make_orphan(other);
    });
  }

  void finish() {
    tick();
    for (const Node node : std::exchange(orphans_, {})) {
      if (parent(node) != orphan || net_.tree_[node] == Tree::free) continue;
      orphans_.push_back(static_cast<StoredNode>(node));
      net_.tree_[node] == Tree::source ? repair<Tree::source>() : repair<Tree::sink>();
    }
    for (drain(); steps_left_ < 0; drain()) {
      check_deadline();
      for (const int sign : {1, -1}) net_.gather(region_, sign);
      allowance_ *= growth;
      steps_left_ = static_cast<std::int64_t>(allowance_);
      for_nodes(region_, [&](Node node) { plant(node); });
      scan(Start::both_sides);
    }
  }

 private:
  static constexpr Slot root = std::numeric_limits<std::underlying_type_t<StoredSlot>>::max();
  static constexpr Slot orphan = root - 1;
  static constexpr std::uint32_t rootless = ~std::uint32_t{0};
  // The steps for each node and arc after which paths count as slow, and flow is gathered.
  // The allowance grows each time, so that the search always ends.
  static constexpr double patience = 2;
  static constexpr double growth = 1.02;

  [[nodiscard]] const Topology& graph() const { return net_.topology_; }
  [[nodiscard]] Slot parent(Node node) const { return static_cast<Slot>(net_.parent_[node]); }
  void set_parent(Node node, Slot slot) { net_.parent_[node] = static_cast<StoredSlot>(slot); }
  [[nodiscard]] Tree tree_at(Node node, Slot slot) const {
    return net_.tree_[graph().head(node, slot)];
  }
  [[nodiscard]] bool is_child(Node node, Slot slot) const {
    return parent(graph().head(node, slot)) == graph().back(node, slot);
  }
  // The arc that carries flow if the neighbour in that slot is the node's parent.
  template <Tree side>
  [[nodiscard]] Arc parent_arc(Node node, Slot slot) const {
    return graph().arc(node, slot) ^ Arc { side == Tree::source };
  }

  void plant(Node node) {
    const double own = net_.excess[node];
    net_.tree_[node] = static_cast<Tree>(int{own < 0} + 2 * int{own == 0});
    set_parent(node, root);
    net_.is_queued_[node] = Flag::no;
    net_.marks_[node] = {0, 0};
  }
  void activate(Node node) {
    if (std::exchange(net_.is_queued_[node], Flag::yes) == Flag::no) {
      active_.push_back(static_cast<StoredNode>(node));
    }
  }
  void make_orphan(Node node) {
    set_parent(node, orphan);
    orphans_.push_back(static_cast<StoredNode>(node));
  }
  void check_deadline() const {
    if (deadline_.passed()) throw OutOfTime();
  }
  void tick() {
    if (++clock_ % 4096 != 0) return;
    check_deadline();
    if (clock_ != 0) return;
    std::ranges::fill(net_.marks_, Mark{0, 0});
    clock_ = 1;
  }

  void scan(Start start) {
    for_nodes(region_, [&](Node node) {
      const Tree tree = net_.tree_[node];
      if (start == Start::sinks && tree != Tree::sink) return;
      bool is_inner = true;
      graph().for_slots(node, [&](Slot slot) { is_inner &= tree_at(node, slot) == tree; });
      if (!is_inner) expand(node);
    });
  }

  void drain() {
    std::vector<StoredNode> wave;
    while (!active_.empty()) {
      wave.swap(active_);
      active_.clear();
      for (const Node node : wave) {
        net_.is_queued_[node] = Flag::no;
        expand(node);
      }
    }
  }

  void expand(Node node) {
    for (bool found_path = true; found_path && steps_left_ >= 0;) {
      steps_left_ -= graph().degree(node);
      found_path = net_.tree_[node] == Tree::source
                       ? grow<Tree::source>(node)
                       : net_.tree_[node] == Tree::sink && grow<Tree::sink>(node);
    }
  }

  // Claims the free neighbours. If it meets the other forest, it augments and returns true.
  template <Tree side>
  bool grow(Node node) {
    const auto is_reachable = [&](Slot slot) {
      const Tree tree = tree_at(node, slot);
      return all_hold(tree != side, tree != Tree::closed,
                      net_.residual[parent_arc<side>(node, slot) ^ 1] > 0);
    };
    return graph().find_slot(node, is_reachable, [&](Slot slot) {
      const Node other = graph().head(node, slot);
      if (net_.tree_[other] == Tree::free) {
        net_.tree_[other] = side;
        set_parent(other, graph().back(node, slot));
        activate(other);
        return false;
      }
      const Arc bridge = parent_arc<side>(node, slot) ^ 1;
      side == Tree::source ? augment(node, bridge, other) : augment(other, bridge, node);
      return true;
    });
  }

  void augment(Node from, Arc bridge, Node to) {
    tick();
    const double flow = std::min(
        {net_.residual[bridge], bottleneck<Tree::source>(from), bottleneck<Tree::sink>(to)});
    if (flow == unlimited) throw Impossible();
    net_.residual[bridge] -= flow;
    net_.residual[bridge ^ 1] += flow;
    push<Tree::source>(from, flow);
    push<Tree::sink>(to, flow);
  }

  template <Tree side>
  [[nodiscard]] double bottleneck(Node node) const {
    double least = unlimited;
    for (; parent(node) != root; node = graph().head(node, parent(node))) {
      least = std::min(least, net_.residual[parent_arc<side>(node, parent(node))]);
    }
    return std::min(least, std::abs(net_.excess[node]));
  }

  template <Tree side>
  void push(Node node, double flow) {
    for (Slot slot = parent(node); slot != root; slot = parent(node)) {
      const Arc arc = parent_arc<side>(node, slot);
      net_.residual[arc ^ 1] += flow;
      net_.residual[arc] -= flow;
      if (net_.residual[arc] == 0) make_orphan(node);
      node = graph().head(node, slot);
      --steps_left_;
    }
    net_.receive(node, side == Tree::source ? -flow : flow);
    if (net_.excess[node] == 0) make_orphan(node);
    repair<side>();
  }

  // The orphan nearest the root goes first, with all that it leaves behind.
  template <Tree side>
  void repair() {
    while (!orphans_.empty()) {
      const std::size_t first = orphans_.size() - 1;
      for (std::size_t k = first; k < orphans_.size(); ++k) adopt<side>(orphans_[k]);
      orphans_.resize(first);
    }
  }

  // Gives an orphan the parent that is nearest to a root, or else frees it.
  template <Tree side>
  void adopt(Node node) {
    const auto is_kin = [&](Slot slot) { return tree_at(node, slot) == side; };
    const auto can_feed = [&](Slot slot) {
      return net_.residual[parent_arc<side>(node, slot)] > 0;
    };
    const auto may_adopt = [&](Slot slot) {
      return all_hold(is_kin(slot), can_feed(slot), !is_child(node, slot),
                      parent(graph().head(node, slot)) != orphan);
    };
    steps_left_ -= graph().degree(node);
    std::uint32_t best_depth = rootless;
    Slot best = 0;
    graph().find_slot(node, may_adopt, [&](Slot slot) {
      const std::uint32_t depth = depth_of(graph().head(node, slot));
      best = depth < best_depth ? slot : best;
      best_depth = std::min(best_depth, depth);
      return depth == 0;
    });
    if (best_depth != rootless) {
      set_parent(node, best);
      net_.marks_[node] = {clock_, best_depth + 1};
      return;
    }
    net_.tree_[node] = Tree::free;
    graph().find_slot(node, is_kin, [&](Slot slot) {
      if (can_feed(slot)) activate(graph().head(node, slot));
      if (is_child(node, slot)) make_orphan(graph().head(node, slot));
      return false;
    });
  }

  // Marks the way to the root, so that later walks of this repair stop early.
  std::uint32_t depth_of(Node start) {
    std::uint32_t depth = 0;
    Node node = start;
    for (; parent(node) != root; node = graph().head(node, parent(node)), ++depth) {
      --steps_left_;
      if (parent(node) == orphan) return rootless;
      if (net_.marks_[node].time == clock_) {
        depth += net_.marks_[node].depth;
        break;
      }
    }
    for (std::uint32_t left = depth; start != node; start = graph().head(start, parent(start))) {
      net_.marks_[start] = {clock_, left--};
    }
    return depth;
  }

  Network& net_;
  const Region& region_;
  const Deadline& deadline_;
  std::uint32_t clock_;  // Ticks once for each path.
  double allowance_ = 0;
  std::int64_t steps_left_ = 0;
  std::vector<StoredNode> active_;
  std::vector<StoredNode> orphans_;
};

}  // namespace sepset::cut
