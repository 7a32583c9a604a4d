#include "pairwise/plan.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace sepset::pairwise {
namespace {

// One end of an edge.
struct End {
  Variable neighbour;
  std::uint32_t matrix;
  std::uint32_t cavity;
};

// Lists the plan's tables and unary factors, and returns the ends at each variable.
Ragged<End> list_ends(const GraphShape& shape, Plan& plan) {
  std::vector<std::uint32_t> edges;
  std::vector<std::uint32_t> degrees(shape.num_states.size());
  for (std::uint32_t f = 0; f < shape.scopes.size(); ++f) {
    const std::span<const Variable> scope = shape.scopes[f];
    if (scope.size() == 1) {
      plan.unary_factors.push_back({scope[0], shape.num_states[scope[0]], shape.offsets[f]});
      continue;
    }
    edges.push_back(f);
    for (const Variable v : scope) ++degrees[v];
  }
  std::ranges::stable_sort(edges, {}, [&](std::uint32_t f) { return shape.offsets[f]; });

  Ragged<End> ends;
  ends.reserve(degrees.size(), 2 * edges.size());
  for (std::uint32_t& degree : degrees) ends.add_row(std::exchange(degree, 0));
  const auto num_edges = static_cast<std::uint32_t>(edges.size());
  for (std::uint32_t e = 0; e < num_edges; ++e) {
    const Variable u = shape.scopes[edges[e]][0];
    const Variable v = shape.scopes[edges[e]][1];
    const std::size_t offset = shape.offsets[edges[e]];
    if (plan.tables.empty() || plan.tables.back().offset != offset) {
      plan.tables.push_back({offset, shape.num_states[u], shape.num_states[v], e, 0});
    }
    ++plan.tables.back().num_edges;
    const auto matrix = static_cast<std::uint32_t>(2 * (plan.tables.size() - 1));
    ends[u][degrees[u]++] = {v, matrix, e};
    ends[v][degrees[v]++] = {u, matrix + 1, num_edges + e};
  }
  return ends;
}

// A forest goes breadth first, so that neighbours in the order seldom wait for each other's
// messages. With cycles the lowest variable that is within reach goes next: the caller's numbers
// mostly follow the strongest links, such as those of a chain.
std::vector<Variable> sweep_order(const Ragged<End>& ends, bool is_forest) {
  std::vector<Variable> order;
  order.reserve(ends.size());
  std::vector<bool> seen(ends.size());
  using Entry = std::pair<std::size_t, Variable>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> reached;
  const auto reach = [&](Variable v) {
    if (!seen[v]) reached.emplace(is_forest ? order.size() : 0, v);
    seen[v] = true;
  };
  for (Variable root = 0; root < ends.size(); ++root) {
    for (reach(root); !reached.empty();) {
      order.push_back(reached.top().second);
      reached.pop();
      for (const End& end : ends[order.back()]) reach(end.neighbour);
    }
  }
  return order;
}

}  // namespace

Plan make_plan(const GraphShape& shape, bool is_forest) {
  Plan plan{.stride = shape.stride, .is_forest = is_forest};
  const Ragged<End> ends = list_ends(shape, plan);
  const std::size_t num_ends = ends.values().size();
  plan.nodes.reserve(ends.size() + 1);
  plan.slots.reserve(num_ends);
  const auto next_slot = [&] { return static_cast<std::uint32_t>(plan.slots.size()); };

  std::vector<bool> placed(ends.size());
  std::vector<std::uint32_t> slot_of_cavity(num_ends);
  const auto add_slots = [&](Variable v, bool earlier) {
    for (const End& end : ends[v]) {
      if (placed[end.neighbour] != earlier) continue;
      slot_of_cavity[end.cavity] = next_slot();
      plan.slots.push_back({.matrix = end.matrix, .cavity = end.cavity});
    }
  };
  for (const Variable v : sweep_order(ends, is_forest)) {
    Node node{.variable = v, .states = shape.num_states[v], .first_slot = next_slot()};
    add_slots(v, true);
    node.first_later = next_slot();
    add_slots(v, false);
    plan.nodes.push_back(node);
    placed[v] = true;
  }
  plan.nodes.push_back({.first_slot = next_slot()});
  for (Slot& slot : plan.slots) {
    slot.partner = slot_of_cavity[(slot.cavity + num_ends / 2) % num_ends];
  }
  return plan;
}

}  // namespace sepset::pairwise
