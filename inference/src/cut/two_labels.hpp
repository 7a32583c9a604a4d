#pragma once

#include "cut/graph_energy.hpp"
#include "cut/network.hpp"
#include "sepset/graph/grid.hpp"

// Writes an energy with two labels into a Network: the arcs, and in `excess` the share of the
// edges.
namespace sepset::cut {

// Each throws NoGraphCut for an edge that is not submodular.
template <std::size_t Directions>
void load_edges(const Grid& grid, const Lattice<Directions>& lattice,
                Network<Lattice<Directions>>& network, const ThreadPool& pool);
void load_edges(const GraphEnergy& energy, Network<Adjacency>& network);

// Throws NoGraphCut if there are more than two labels.
void check_two_labels(const Grid& grid);
void check_two_labels(const GraphEnergy& energy);

// Calls take(first pixel, gaps) for each row, with the cost of label 1 less that of label 0.
void for_each_row_of_gaps(const UnaryCosts& unary, const ThreadPool& pool,
                          const std::function<void(Node, std::span<const double>)>& take);

}  // namespace sepset::cut
