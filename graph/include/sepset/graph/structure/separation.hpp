#pragma once

#include <optional>
#include <vector>

#include "sepset/graph/structure/dag.hpp"
#include "sepset/graph/structure/network.hpp"

namespace sepset {

// The statement that `first` is independent of `second`, given `given`.
struct Independence {
  std::vector<Variable> first;
  std::vector<Variable> second;
  std::vector<Variable> given;

  // One that is in two of the sets.
  [[nodiscard]] std::optional<Variable> shared_variable() const;
  // Throws unless the sets are disjoint, and their variables exist.
  void check(std::size_t num_variables) const;
};

struct Separation {
  std::vector<Variable> path;  // A shortest open one from `first` to `second`, if there is one.

  [[nodiscard]] bool separated() const { return path.empty(); }
};

// A path is open if it avoids `given`.
[[nodiscard]] Separation separation(const Network& network, const Independence& statement);

// A path is open if each collider on it is given or has a given descendant, and nothing else on it
// is given (Pearl, 1988).
[[nodiscard]] Separation d_separation(const Dag& dag, const Independence& statement);

}  // namespace sepset
