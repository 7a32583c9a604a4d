#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "network.hpp"
#include "sepset/graph/incidence.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

std::vector<Variable> positions_in(std::span<const Variable> order, std::size_t size) {
  std::vector<Variable> positions(size, static_cast<Variable>(size));
  for (Variable k = 0; k < order.size(); ++k) {
    if (order[k] >= size || positions[order[k]] < size) {
      throw Error(fmt::format("the elimination order has variable {} {}.", order[k],
                              order[k] < size ? "twice" : "but the graph does not"));
    }
    positions[order[k]] = k;
  }
  if (order.size() < size) {
    throw Error(fmt::format("the elimination order lists {} variables, but the graph has {}.",
                            order.size(), size));
  }
  return positions;
}

// Of a union-find forest, halving the path.
Variable find_root(std::vector<Variable>& links, Variable k) {
  for (; links[k] != k; k = links[k]) links[k] = links[links[k]];
  return k;
}

// By position, the first variable of each clique to go after its own. The roots hang from `size`.
std::vector<Variable> elimination_tree(const Ragged<Variable>& neighbours,
                                       std::span<const Variable> order,
                                       std::span<const Variable> positions) {
  const auto size = static_cast<Variable>(order.size());
  std::vector<Variable> parents(size, size);
  std::vector<Variable> links(size);
  for (Variable k = 0; k < size; ++k) {
    links[k] = k;
    for (const Variable u : neighbours[order[k]]) {
      const Variable root = positions[u] < k ? find_root(links, positions[u]) : k;
      if (root != k) parents[root] = links[root] = k;
    }
  }
  return parents;
}

std::vector<Variable> postorder(std::span<const Variable> parents) {
  const auto size = static_cast<Variable>(parents.size());
  std::vector<Variable> volumes(size + 1, 1);
  for (Variable k = 0; k < size; ++k) volumes[parents[k]] += volumes[k];
  std::vector<Variable> ends(size + 1, size);  // Of the room left for a node's children.
  std::vector<Variable> nodes(size);
  for (Variable k = size; k-- > 0;) {
    ends[k] = ends[parents[k]] - 1;
    ends[parents[k]] -= volumes[k];
    nodes[ends[k]] = k;
  }
  return nodes;
}

}  // namespace

elimination::SizedNetwork::SizedNetwork(const FactorGraph& graph)
    : neighbours(neighbours_of_variables(graph)), states(graph.num_variables()) {
  for (Variable v = 0; v < size(); ++v) states[v] = static_cast<double>(graph.num_states(v));
}

// The cliques that hold a variable form a subtree of the elimination tree. Add the variable at the
// subtree's leaves, take it away where their paths meet and above its root, and sum up the tree
// (Gilbert, Ng and Peyton, 1994).
EliminationOrder elimination::measure(const SizedNetwork& network, std::vector<Variable> order) {
  const auto size = static_cast<Variable>(network.size());
  const auto positions = positions_in(order, size);
  const auto parents = elimination_tree(network.neighbours, order, positions);

  std::vector<double> bits(size);
  for (Variable k = 0; k < size; ++k) bits[k] = std::log2(network.states[order[k]]);
  std::vector<double> clique_bits(size + 1);
  std::vector<std::ptrdiff_t> members(size + 1);
  const auto add = [&](Variable clique, Variable member, int sign) {
    clique_bits[clique] += sign * bits[member];
    members[clique] += sign;
  };
  std::vector<Variable> previous(size, size);
  std::vector<Variable> links(size + 1);
  std::iota(links.begin(), links.end(), 0);

  EliminationOrder result;
  for (const Variable k : postorder(parents)) {
    const auto meet = [&](Variable member) {
      add(k, member, 1);
      if (previous[member] < size) add(find_root(links, previous[member]), member, -1);
      previous[member] = k;
    };
    meet(k);
    for (const Variable u : network.neighbours[order[k]]) {
      if (positions[u] > k) meet(positions[u]);
    }
    const double table = std::round(std::exp2(clique_bits[k]));
    result.width = std::max(result.width, static_cast<std::size_t>(members[k] - 1));
    result.largest_table = std::max(result.largest_table, table);
    result.total_tables += table;
    add(k, k, -1);
    clique_bits[parents[k]] += clique_bits[k];
    members[parents[k]] += members[k];
    links[k] = parents[k];
  }
  result.variables = std::move(order);
  return result;
}

EliminationOrder measure_order(const FactorGraph& graph, std::vector<Variable> order) {
  return measure(elimination::SizedNetwork(graph), std::move(order));
}

Ragged<Variable> elimination_cliques(const FactorGraph& graph, std::span<const Variable> order) {
  const auto positions = positions_in(order, graph.num_variables());
  const Ragged<Variable> neighbours = neighbours_of_variables(graph);
  std::vector<std::vector<Variable>> inherited(order.size());  // Positions, as in `clique`.
  Ragged<Variable> cliques;
  for (Variable k = 0; k < order.size(); ++k) {
    std::vector<Variable> clique = std::move(inherited[k]);
    clique.push_back(k);
    for (const Variable u : neighbours[order[k]]) {
      if (positions[u] > k) clique.push_back(positions[u]);
    }
    std::ranges::sort(clique);
    clique.erase(std::unique(clique.begin(), clique.end()), clique.end());
    if (clique.size() > 2) {
      auto& parent = inherited[clique[1]];
      parent.insert(parent.end(), clique.begin() + 2, clique.end());
    }
    for (Variable& member : cliques.add_row(clique)) member = order[member];
  }
  return cliques;
}

}  // namespace sepset
