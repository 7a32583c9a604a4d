#pragma once

#include <cstddef>
#include <optional>

#include "sepset/graph/grid/neighbourhood.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {

struct ContrastOptions {
  Neighbourhood neighbourhood;
  // By default 1 / (2 * the mean of |z_p - z_q|^2 over all edges), or 0 for a flat image.
  std::optional<double> beta;
  double constant = 0;      // The part of a weight that no contrast takes away.
  std::size_t threads = 0;  // 0: one per core.
};

// A weight for each edge of a grid.
struct EdgeWeights {
  GridShape shape;
  std::size_t num_directions = 0;
  Buffer<float> values;  // [direction][pixel]; 0 where there is no neighbour.
  double beta = 0;       // The one that was used.

  // For Grid::edge_weights.
  [[nodiscard]] ImageView view() const& {
    return {values, shape, num_directions, ChannelOrder::first};
  }
  [[nodiscard]] ImageView view() const&& = delete;
};

// w_pq = (constant + exp(-beta |z_p - z_q|^2)) / distance, where z holds all channels of the image
// (Rother, Kolmogorov and Blake, 2004). Throws, naming the pixel, for a value that is not finite.
[[nodiscard]] EdgeWeights contrast_weights(const ImageView& image,
                                           const ContrastOptions& options = {});

}  // namespace sepset
