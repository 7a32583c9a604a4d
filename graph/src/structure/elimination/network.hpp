#pragma once

#include <optional>
#include <vector>

#include "sepset/graph/structure/elimination.hpp"
#include "sepset/graph/support/random.hpp"

// The parts of the search for an elimination order.
namespace sepset::elimination {

struct SizedNetwork {
  explicit SizedNetwork(const FactorGraph& graph);
  [[nodiscard]] std::size_t size() const { return states.size(); }

  Ragged<Variable> neighbours;
  std::vector<double> states;
};

// In time almost linear in the edges, however large the cliques are.
[[nodiscard]] EliminationOrder measure(const SizedNetwork& network, std::vector<Variable> order);

// A variable waits for those of lower stages, unless eliminating it adds no edge.
using Stages = std::vector<std::uint32_t>;
inline constexpr std::uint32_t final_stage = 1U << 31;  // From here on, it waits even then.

// Distances from a far end of each component, so that a front sweeps across it.
[[nodiscard]] Stages sweep_stages(const SizedNetwork& network, Random& random);
// Separators go after the parts that they separate (George, 1973).
[[nodiscard]] Stages dissection_stages(const SizedNetwork& network, std::size_t depth,
                                       Random& random);

struct GreedyOptions {
  Stages stages;
  double weighting = 0;  // A new edge counts as the product of its ends' states, to this power.
  double noise = 0;      // Each variable's fill is scaled by a random number up to 1 + noise.
  double max_total = unlimited;  // Beyond this it gives no order.
  double max_steps = unlimited;  // Beyond this, once cliques are large, the rest go by degree.
};

struct GreedyResult {
  std::optional<EliminationOrder> order;
  double steps = 0;
};

// Always eliminates the variable that adds the fewest edges (min-fill; Kjærulff, 1990).
[[nodiscard]] GreedyResult greedy_order(const SizedNetwork& network, const GreedyOptions& options,
                                        Random& random, const Deadline& deadline);

}  // namespace sepset::elimination
