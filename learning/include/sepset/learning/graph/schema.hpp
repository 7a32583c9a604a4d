#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

using KindId = std::uint32_t;  // Variables of one kind have the same set of labels.
using GroupId = std::uint32_t;

// Which entries of a table share a weight. All but `none` need two or more variables of one kind.
enum class Tying {
  none,
  symmetric,  // The order of the variables does not matter.
  diagonal,   // A weight for each state on which they all agree; the other entries are 0.
  potts,      // One weight for agreeing.
};

[[nodiscard]] std::string_view name_of(Tying tying);

// Factors that share their weights. One with the features x has the log-potentials
//
//   table(states) = bias(states) + Sum_k x_k weight(k, states).
struct FactorGroup {
  std::string name;
  std::vector<KindId> kinds;     // Of the variables in a factor's scope.
  std::size_t num_features = 0;  // With none, its factors are those of a Markov random field.
  bool has_bias = true;
  Tying tying = Tying::none;
  // The entries of the table that cannot happen. The last variable runs fastest.
  std::vector<std::uint32_t> forbidden_entries;

  bool operator==(const FactorGroup&) const = default;
};

// All that the graphs of one model have in common.
struct GraphSchema {
  static constexpr std::size_t max_states = 65534;

  std::vector<std::size_t> num_states;  // Of each kind.
  std::vector<FactorGroup> groups;

  KindId add_kind(std::size_t states) {
    num_states.push_back(states);
    return static_cast<KindId>(num_states.size() - 1);
  }
  GroupId add_group(FactorGroup group) {
    groups.push_back(std::move(group));
    return static_cast<GroupId>(groups.size() - 1);
  }

  // A feature's weights are a matrix. Untied, it has a column for each state of the last variable,
  // and a row for each combination of the others.
  struct Cell {
    std::size_t row;
    std::size_t column;  // num_columns() for the entries that a tying holds at 0.
  };
  [[nodiscard]] std::size_t num_rows(GroupId group) const;
  [[nodiscard]] std::size_t num_columns(GroupId group) const;
  [[nodiscard]] Cell cell(GroupId group, std::span<const State> states) const;
  // The first states that fall into a cell.
  [[nodiscard]] std::vector<State> states_of(GroupId group, Cell cell) const;

  // Throws, naming the group, unless all of this fits together.
  void check() const;

  bool operator==(const GraphSchema&) const = default;
};

}  // namespace sepset
