#pragma once

#include <vector>

#include "cuts/planes.hpp"
#include "sepset/graph/grid/neighbourhood.hpp"

// What is joined to what in an image.
namespace sepset::interactive {

// 8 neighbours in an image, and 6 in a volume.
inline Neighbourhood neighbourhood_of(const GridShape& shape) {
  return {shape.depth > 1 ? Connectivity::faces : Connectivity::corners};
}

// Calls visit(p, q) for each pair of neighbours, with p < q.
template <class Visit>
void for_each_pair(const GridShape& shape, Visit visit) {
  const std::vector<Direction> directions = neighbourhood_of(shape).directions(shape);
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    for (const Direction& direction : directions) {
      const auto [begin, end] = direction.columns(shape, row);
      for (std::size_t p = row * shape.width + begin; p < row * shape.width + end; ++p) {
        visit(p, p + static_cast<std::size_t>(direction.offset));
      }
    }
  }
}

// For each pixel, the lowest pixel of the connected region of one label that holds it.
[[nodiscard]] std::vector<std::uint32_t> find_regions(const GridShape& shape,
                                                      const Assignment& labels);

// How far each pixel is from those where `seeds` is `label`. A path is as long as the range of the
// colours on it (the minimum barrier of Strand and others, 2013), plus `step` for each pixel.
[[nodiscard]] std::vector<float> barrier_distances(const Planes& colours, const Assignment& seeds,
                                                   State label, float step);

}  // namespace sepset::interactive
