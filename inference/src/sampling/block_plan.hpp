#pragma once

#include <vector>

#include "sampling/partition.hpp"

namespace sepset::sampling {

// A partition, with the index arithmetic of its tables worked out. Each variable has a table over
// its family, in which it runs fastest: a row for each joint state of its parents.
struct BlockPlan {
  BlockPlan(const FactorGraph& graph, const Ragged<std::uint32_t>& factors_of, Partition blocks);

  struct Node {
    Variable variable;
    std::uint32_t states;
    std::uint32_t rows;
    std::uint32_t parent;      // The last of its parents, as a place in the block.
    std::uint32_t parent_map;  // From each entry of that parent's table to a row of this one.
    std::size_t table;         // Where it starts among the block's tables.
  };
  // A factor, at the node of the last of its variables in the block.
  struct Term {
    const double* log_potentials;
    std::uint32_t factor;
    std::uint32_t map;  // From each entry of the node's table to an offset in the factor's.
    std::uint32_t num_outsiders;
    bool joins;  // Whether it has several variables.
  };
  // A variable of a term that is not in the block.
  struct Outsider {
    Variable variable;
    std::size_t stride;
  };

  [[nodiscard]] double bytes() const;

  Partition partition;
  std::vector<Node> nodes;  // These three have an item for each family.
  Ragged<Term> terms;
  Ragged<Outsider> outsiders;  // Term after term.
  Ragged<std::size_t> maps;    // Each distinct one once.
  std::size_t most_block_entries = 0;
  double cost = 30;  // As in Sampler.
};

}  // namespace sepset::sampling
