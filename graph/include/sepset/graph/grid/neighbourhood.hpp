#pragma once

#include <cstddef>
#include <vector>

#include "sepset/graph/grid/image_view.hpp"

namespace sepset {

enum class Connectivity {
  faces,    // 4 neighbours in an image, 6 in a volume.
  corners,  // 8 neighbours in an image, 26 in a volume.
};

// The distance between neighbours along each axis.
struct Spacing {
  double x = 1;
  double y = 1;
  double z = 1;
};

// A step from a pixel to a neighbour with a higher index. Each edge belongs to its lower pixel.
struct Direction {
  int dx = 0;
  int dy = 0;
  int dz = 0;
  std::ptrdiff_t offset = 0;  // The neighbour's index less the pixel's.
  double length = 1;

  // The pixels of a row, begin <= x < end, that have this neighbour. There may be none.
  struct Columns {
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  [[nodiscard]] Columns columns(const GridShape& shape, std::size_t row) const;
};

struct Neighbourhood {
  Connectivity connectivity = Connectivity::faces;
  Spacing spacing;

  // Right, down and, in a volume, deeper. With `corners`: then down-right and down-left and, in a
  // volume, the eight other steps deeper. Throws unless the spacing is positive and finite.
  [[nodiscard]] std::vector<Direction> directions(const GridShape& shape) const;
};

}  // namespace sepset
