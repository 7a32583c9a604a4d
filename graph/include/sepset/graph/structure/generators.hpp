#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/structure/network.hpp"

// Seeded pairwise models. A seed gives the same bytes on every platform.
namespace sepset {

enum class Shape {
  chain,
  tree,    // Each variable joins a random earlier one.
  grid,    // Variables are numbered row by row.
  torus,   // A grid whose rows and columns close into rings.
  k_tree,  // Each variable joins a random clique of `degree`, which is then the treewidth.
  complete,
  regular,      // Random, with `degree` neighbours for each variable.
  erdos_renyi,  // Each pair is joined with `probability`.
  small_world,  // A ring of even `degree`, each edge rewired with `probability` (Watts, Strogatz).
  scale_free,   // Each variable joins `degree` others, by their degrees (Barabási, Albert).
};
[[nodiscard]] std::string_view name_of(Shape shape);

struct TopologyOptions {
  Shape shape = Shape::grid;
  std::size_t size = 10;               // Variables; of a grid or torus, rows.
  std::optional<std::size_t> columns;  // Of a grid or torus. By default, `size`.
  std::size_t degree = 4;
  // By default 0.1 for a small world, and for Erdős-Rényi what makes the mean degree `degree`.
  std::optional<double> probability;
  std::uint64_t seed = 0;
};

// The log-potential of an edge with coupling J, and of a variable.
enum class Potential {
  ising,   // J s t and h s, where states 0 and 1 are the spins -1 and +1.
  potts,   // J where the states are equal, else 0; an h for each state.
  random,  // A J for each pair of states; an h for each state.
};
[[nodiscard]] std::string_view name_of(Potential potential);

// J is uniform from 0 to `coupling`, from -`coupling` to 0, or between the two. Random tables take
// that sign where the states are equal, and the opposite elsewhere.
enum class Interaction { attractive, repulsive, mixed };
[[nodiscard]] std::string_view name_of(Interaction interaction);

struct PotentialOptions {
  Potential potential = Potential::potts;
  std::size_t states = 2;
  Interaction interaction = Interaction::mixed;
  double coupling = 1;
  double field = 1;  // h is uniform from -field to field.
  std::uint64_t seed = 0;
};

// Each throws, before it allocates, if the request is impossible or too large for the memory.
[[nodiscard]] Topology make_topology(const TopologyOptions& options);

// Factor v is the field on variable v, and factor num_variables + e lies on edge e. Each has a
// table of its own.
[[nodiscard]] FactorGraph with_potentials(const Topology& topology,
                                          const PotentialOptions& options = {});

// Both steps.
[[nodiscard]] FactorGraph generate_graph(const TopologyOptions& topology,
                                         const PotentialOptions& potentials = {});

}  // namespace sepset
