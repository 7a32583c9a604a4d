#pragma once

#include <cstdint>
#include <vector>

#include "sepset/inference/graph_structure.hpp"

// The chain kernel, carried over to any graph whose factors have at most two variables.
//
// The variables are put in an order in which each follows a neighbour if it can. A backward sweep
// sends every message to an earlier variable, and a forward sweep every message to a later one. On
// a forest those two are exact. Around cycles they are repeated, which is belief propagation with
// a schedule that carries news along a whole spanning tree in each sweep.
namespace sepset::pairwise {

struct Node {
  Variable variable;
  State states;
  std::uint32_t first_slot;   // The slots of its earlier neighbours come first.
  std::uint32_t first_later;  // Those of the later ones end where the next node's begin.
};

// One end of an edge. The message that arrives there is in the row of the same number.
struct Slot {
  std::uint32_t partner;
  std::uint32_t matrix;  // Twice the table's number, and 1 more at the second end of the scope.
  std::uint32_t cavity;  // The edge's number, and the number of edges more at the second end.
};

// Edges are numbered table by table.
struct Table {
  std::size_t offset;
  State rows;
  State columns;
  std::uint32_t first_edge;
  std::uint32_t num_edges;
};

struct UnaryFactor {
  Variable variable;
  State states;
  std::size_t offset;
};

struct Plan {
  std::size_t stride = 0;
  bool is_forest = true;
  std::vector<Node> nodes;  // And one for the end.
  std::vector<Slot> slots;
  std::vector<Table> tables;
  std::vector<UnaryFactor> unary_factors;

  [[nodiscard]] std::size_t num_nodes() const { return nodes.size() - 1; }
  [[nodiscard]] std::size_t num_edges() const { return slots.size() / 2; }
};

// For a shape that has passed its checks.
[[nodiscard]] Plan make_plan(const GraphShape& shape, bool is_forest);

}  // namespace sepset::pairwise
