#pragma once

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "cut/network.hpp"

// A path serves one deficit at a time. These passes move many at once, and leave the search less
// to do.
namespace sepset::cut {

// A sweep of this hands each deficit on as far as the arcs allow, and fills deficits ahead. It has
// no branch to mispredict, and leaves fewer and larger sinks, which need under half the paths.
template <class Topology>
inline void Network<Topology>::carry_deficit(Node node) {
  double own = excess[node];
  if (std::isinf(own)) return;
  topology_.for_onward_arcs(node, [&](Node other, Arc arc) {
    if (tree_[other] == Tree::closed) return;
    const double most = std::min(residual[arc], std::max(-excess[other], 0.0));
    const double flow = std::max(-residual[arc + 1], std::min(own, most));
    residual[arc] -= flow;
    residual[arc + 1] += flow;
    own -= flow;
    receive(other, flow);
    if (!received.empty()) received[node] -= flow;
  });
  excess[node] = own;
}

// Draws all excesses of the other sign toward the nearest of this one, the farthest first, so that
// they merge on the way: one wave of push-relabel with exact distances. It spoils the trees.
// Without it, the time would be quadratic where many small flows share a long route or a hub.
template <class Topology>
void Network<Topology>::gather(const Region& region, int sign) {
  const auto outward = [&](Node node, Slot slot) {
    return topology_.arc(node, slot) ^ Arc { sign < 0 };
  };
  std::vector<StoredNode> order;
  const auto reach = [&](Node node, std::uint32_t depth) {
    tree_[node] = Tree::source;
    marks_[node].depth = depth;
    order.push_back(static_cast<StoredNode>(node));
  };
  for_nodes(region, [&](Node node) {
    tree_[node] = Tree::free;
    if (sign * excess[node] > 0) reach(node, 0);
  });
  for (std::size_t k = 0; k < order.size(); ++k) {  // NOLINT(modernize-loop-convert): it grows.
    const Node node = order[k];
    topology_.for_slots(node, [&](Slot slot) {
      const Node other = topology_.head(node, slot);
      if (tree_[other] != Tree::free || residual[outward(node, slot)] == 0) return;
      reach(other, marks_[node].depth + 1);
    });
  }
  for (const Node node : std::views::reverse(order)) {
    if (sign * excess[node] >= 0) continue;
    topology_.for_slots(node, [&](Slot slot) {
      const Node other = topology_.head(node, slot);
      if (tree_[other] != Tree::source || marks_[other].depth >= marks_[node].depth) return;
      const Arc arc = outward(node, slot) ^ 1;
      const double flow = std::min(residual[arc], -sign * excess[node]);
      if (std::isinf(flow)) return;
      residual[arc] -= flow;
      residual[arc ^ 1] += flow;
      receive(node, sign * flow);
      receive(other, -sign * flow);
    });
  }
}

}  // namespace sepset::cut
