#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/grid/compatibility.hpp"
#include "sepset/graph/grid/neighbourhood.hpp"
#include "sepset/graph/grid/unary_costs.hpp"

namespace sepset {

// A random field on the pixels of an image or a volume, as a view of the caller's memory.
//
//   energy(x) = Sum_p unary(p, x_p) + Sum_(p < q) w_pq V(x_p, x_q),   p(x) = exp(-energy(x)) / Z
struct Grid {
  UnaryCosts unary;
  Compatibility compatibility;  // V
  Neighbourhood neighbourhood;

  // w_pq = weight * edge_weights(p, direction to q) or, without those, weight / distance to q.
  double weight = 1;
  ImageView edge_weights;  // A channel for each direction. Edges that leave the grid are not read.

  [[nodiscard]] const GridShape& shape() const { return unary.shape(); }
  [[nodiscard]] std::size_t num_pixels() const { return shape().pixels(); }
  [[nodiscard]] std::size_t num_labels() const { return unary.num_labels(); }
  [[nodiscard]] std::vector<Direction> directions() const {
    return neighbourhood.directions(shape());
  }

  // Throws unless the parts fit together. It reads no pixel.
  void check() const;

  // The weights of the edges from a row, in float or double: to[direction * stride + x], and 0
  // where there is no neighbour. Throws, naming the pixel, for a weight that is not finite, or is
  // negative while V forbids a pair of labels.
  template <class Real>
  void read_weights(std::size_t row, Real* to, std::size_t stride) const;

  // It is +inf if the labelling is forbidden.
  [[nodiscard]] double energy(std::span<const State> labels, std::size_t threads = 1) const;
};

// Variable p is pixel p, and factor p its unary term. The edges of weight other than 0 follow, by
// row, direction and x. Log-potentials are minus the costs.
[[nodiscard]] FactorGraph to_factor_graph(const Grid& grid);

}  // namespace sepset
