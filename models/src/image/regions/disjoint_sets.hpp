#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

// Each set is named by its lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count = 0) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  State add() { return parents_.emplace_back(parents_.size()); }

  State find(State member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  State join(State one, State other) {
    const State first = find(one);
    const State second = find(other);
    parents_[std::max(first, second)] = std::min(first, second);
    return std::min(first, second);
  }

  // Replaces members by the ranks of their sets, and returns how many sets there are.
  std::size_t renumber(Assignment& members) && {
    State count = 0;
    for (State k = 0; k < parents_.size(); ++k)
      parents_[k] = parents_[k] == k ? count++ : parents_[parents_[k]];
    for (State& member : members) member = parents_[member];
    return count;
  }

 private:
  std::vector<State> parents_;
};

}  // namespace sepset
