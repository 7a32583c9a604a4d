#pragma once

#include <array>
#include <vector>

#include "sepset/graph/grid.hpp"

namespace sepset::local {

// A grid's compatibility, as the kernels read it.
template <class T>
struct PairCosts {
  explicit PairCosts(const Grid& grid);

  CompatibilityKind kind;
  std::size_t labels;
  T lowest = 0;  // Of the finite costs.
  T highest = 0;
  bool forbids;

  // For the structured kinds: V at each gap |a - b|. The last entry holds for all wider gaps.
  std::vector<T> profile;
  [[nodiscard]] std::size_t band() const { return profile.size() - 1; }

  // For a matrix: V[own label][other's label] from each end of an edge, with +inf made finite.
  std::array<std::vector<T>, 2> matrices;
  bool symmetric = true;
  // For each slot, if its edges all have one weight w: exp(-w V) over its largest entry.
  std::vector<std::vector<T>> potentials;

  // Messages are differences, in which an infinite cost would swamp the others. So for them a
  // forbidden pair has this log-potential, far below anything that the costs could make up for.
  T message_floor;
};

}  // namespace sepset::local
