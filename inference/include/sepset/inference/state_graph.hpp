#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "sepset/graph/chain.hpp"

namespace sepset {

// The states that a chain's positions take, where few may follow one another. A state stands for a
// label together with whatever a model remembers of the labels around it.
//
//   score(s) = Sum_t Sum_k table_k(t, entry_k(s_t)) + Sum_t link(s_t, s_t+1)
struct StateGraph {
  static constexpr std::uint32_t no_junction = std::numeric_limits<std::uint32_t>::max();

  // A link from a junction serves all of the junction's states, at the cost of one. No two links
  // join the same two states.
  struct Link {
    std::uint32_t from;  // A state, or else num_states() + a junction.
    State to;
  };
  // Scores that vary with the position. Many states may select the same entry.
  struct Table {
    std::size_t size = 0;
    std::vector<std::uint32_t> entries;  // Of each state.
  };

  std::size_t num_junctions = 0;
  std::vector<std::uint32_t> junctions;  // Of each state, or no_junction.
  std::vector<Link> links;
  std::vector<Table> tables;  // The entries of the first are the labels.
  std::vector<bool> may_start;
  std::vector<bool> may_end;

  [[nodiscard]] std::size_t num_states() const { return junctions.size(); }
  [[nodiscard]] std::size_t num_labels() const { return tables[0].size; }
  [[nodiscard]] Label label(State state) const { return tables[0].entries[state]; }

  // Throws unless the arrays fit together.
  void check() const;
};

}  // namespace sepset
