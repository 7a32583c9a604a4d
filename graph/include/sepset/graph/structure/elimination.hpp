#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/ragged.hpp"

// Eliminating a variable joins its remaining neighbours. With them it forms its clique.
namespace sepset {

struct EliminationOrder {
  std::vector<Variable> variables;
  std::size_t width = 0;     // The most variables in a clique, less one. It bounds the treewidth.
  double largest_table = 0;  // The most joint states of a clique.
  double total_tables = 0;   // Their sum over all cliques.
};

struct EliminationOptions {
  // The search stops after max(min_steps, steps_per_entry * total_tables) steps of about a
  // nanosecond, and after max_steps at the latest. Counting steps keeps the result repeatable.
  double min_steps = 0;
  double steps_per_entry = 0.1;
  double max_steps = 3e8;
  std::vector<Variable> last;  // These go after all others, as marginal MAP needs.
  std::uint64_t seed = 0;
  Budget budget;
};

// The order of the least total_tables among greedy, sweeping and dissecting ones.
[[nodiscard]] EliminationOrder find_elimination_order(const FactorGraph& graph,
                                                      const EliminationOptions& options = {});

// Throws unless `order` lists every variable once.
[[nodiscard]] EliminationOrder measure_order(const FactorGraph& graph, std::vector<Variable> order);

// Row k is the clique of order[k]: that variable, then the others in the order of their
// elimination.
[[nodiscard]] Ragged<Variable> elimination_cliques(const FactorGraph& graph,
                                                   std::span<const Variable> order);

}  // namespace sepset
