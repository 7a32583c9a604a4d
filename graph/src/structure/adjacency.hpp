#pragma once

#include <cstdint>
#include <span>

#include "sepset/graph/structure/network.hpp"

// Directed graphs as rows of successors, and the Boost.Graph algorithms that run on them. An
// undirected graph has each edge in both rows.
namespace sepset {

using Adjacency = Ragged<Variable>;

enum class Direction { forward, backward, both };

// Rows in rising order, without repeats. Throws on a loop or an unknown variable.
[[nodiscard]] Adjacency adjacency_of(const Topology& topology, Direction direction);

// Row k lists the indices whose label is k.
[[nodiscard]] Ragged<Variable> group_by(std::span<const std::uint32_t> labels);

void check_variables(std::span<const Variable> variables, std::size_t num_variables);

[[nodiscard]] std::vector<std::uint32_t> component_labels(const Adjacency& graph);

// Every vertex, one component after another.
[[nodiscard]] std::vector<Variable> breadth_first_order(const Adjacency& graph);

// Empty if there is no path that avoids `blocked`.
[[nodiscard]] std::vector<Variable> shortest_path(const Adjacency& graph,
                                                  std::span<const Variable> sources,
                                                  std::span<const Variable> targets,
                                                  std::span<const Variable> blocked = {});

// Every vertex comes after its successors. Throws if there is a cycle.
[[nodiscard]] std::vector<Variable> successors_first(const Adjacency& graph);

[[nodiscard]] Degeneracy core_order(const Adjacency& graph);

// Each vertex in turn gets the first colour that none of its neighbours has.
[[nodiscard]] std::vector<std::uint32_t> greedy_colours(const Adjacency& graph,
                                                        std::span<const Variable> order);

// Where each variable stands in `order`.
[[nodiscard]] std::vector<Variable> ranks_in(std::span<const Variable> order);

}  // namespace sepset
