#include "structure/adjacency.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// A counting sort of the pairs that for_each_pair(add) gives to add(row, value).
template <class ForEachPair>
Ragged<Variable> gather_rows(std::size_t num_rows, const ForEachPair& for_each_pair) {
  std::vector<std::size_t> counts(num_rows);
  for_each_pair([&](Variable row, Variable /*value*/) { ++counts[row]; });
  Ragged<Variable> rows;
  for (std::size_t& count : counts) rows.add_row(std::exchange(count, 0));
  for_each_pair([&](Variable row, Variable value) { rows[row][counts[row]++] = value; });
  return rows;
}

}  // namespace

void check_variables(std::span<const Variable> variables, std::size_t num_variables) {
  for (const Variable v : variables) {
    if (v < num_variables) continue;
    throw Error(fmt::format("there is no variable {}: the graph has {}.", v, num_variables));
  }
}

Adjacency adjacency_of(const Topology& topology, Direction direction) {
  for (const auto [a, b] : topology.edges) {
    check_variables(std::array{a, b}, topology.num_variables);
    if (a == b) throw Error(fmt::format("an edge joins variable {} to itself.", a));
  }
  Ragged<Variable> listed = gather_rows(topology.num_variables, [&](const auto& add) {
    for (const auto [a, b] : topology.edges) {
      if (direction != Direction::backward) add(a, b);
      if (direction != Direction::forward) add(b, a);
    }
  });
  Adjacency graph;
  graph.reserve(listed.size(), listed.values().size());
  for (std::size_t v = 0; v < listed.size(); ++v) {
    const std::span row = listed[v];
    std::ranges::sort(row);
    graph.add_row(std::span(row.begin(), std::unique(row.begin(), row.end())));
  }
  return graph;
}

Ragged<Variable> group_by(std::span<const std::uint32_t> labels) {
  return gather_rows(labels.empty() ? 0 : std::ranges::max(labels) + 1, [&](const auto& add) {
    for (Variable v = 0; v < labels.size(); ++v) add(labels[v], v);
  });
}

std::vector<Variable> ranks_in(std::span<const Variable> order) {
  std::vector<Variable> ranks(order.size());
  for (Variable k = 0; k < order.size(); ++k) ranks[order[k]] = k;
  return ranks;
}

}  // namespace sepset
