#pragma once

#include <cstdint>

#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "tables/axes.hpp"

namespace sepset {

// A junction tree in which every clique joins two tables (Shenoy, 1997). The leaves are factors. A
// node's table is the product of its children's, summed over the variables that nothing else needs.
// So only sepsets are stored, and a clique is just the loops of one contraction.
struct ContractionTree {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  struct Node {
    std::uint32_t left = none;
    std::uint32_t right = none;
    std::uint32_t factor = none;  // A leaf without one is the constant 1.
    bool always_sums = false;     // In marginal MAP, even though the nodes above maximise.

    [[nodiscard]] bool is_leaf() const { return left == none; }
  };

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(nodes.size()); }
  [[nodiscard]] std::uint32_t root() const { return size() - 1; }

  std::vector<Node> nodes;  // In postorder. The root is never a leaf, and its scope is empty.
  Ragged<Variable> scopes;
};

// Bucket elimination (Dechter, 1999). With a query, which must come last, it is for marginal MAP.
[[nodiscard]] ContractionTree tree_from_order(const FactorGraph& graph, Scope order,
                                              const std::vector<Variable>* query);

// Renumbers nodes of which the last is the root. The child that needs more room goes first.
[[nodiscard]] ContractionTree in_postorder(const FactorGraph& graph, const ContractionTree& tree);

// Drops the conditioned variables, and arranges each scope as its table should lie in memory.
[[nodiscard]] ContractionTree lay_out(const FactorGraph& graph, const ContractionTree& tree,
                                      Scope conditioned);

struct TreeCosts {
  TreeCosts(const FactorGraph& graph, const ContractionTree& tree);

  std::vector<double> entries;      // By node, of its table.
  std::vector<double> products;     // The joint states of its clique.
  std::vector<double> nanoseconds;  // To compute its table.
  double total_nanoseconds = 0;
  std::size_t width = 0;
};

struct AnnealingOptions {
  double steps = 0;                  // Of about a nanosecond.
  double largest_table = unlimited;  // Tables with more entries count as costlier.
  Scope conditioned;
  std::uint64_t seed = 0;
};

// Simulated annealing by rotations of the tree (Kalachev, Panteleev and Yung, 2021).
[[nodiscard]] ContractionTree anneal(const FactorGraph& graph, const ContractionTree& tree,
                                     const AnnealingOptions& options, const Deadline& deadline);

}  // namespace sepset
