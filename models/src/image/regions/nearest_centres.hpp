#pragma once

#include <span>

#include "planes.hpp"
#include "sepset/graph/factor_graph.hpp"

namespace sepset {

// A stretch of a row of pixels, and the centres that may claim them.
struct CentreSearch {
  const Planes* colours;
  std::size_t first_pixel;
  std::size_t count;
  float x, y, z;         // Of the first pixel, in the units of colour.
  float step;            // From one x to the next.
  const float* centres;  // Each is its x, y and z, and then its colour.
  std::span<const State> candidates;
};

// Writes whole vectors, so `nearest` needs room for padded(count).
void find_nearest_centres(const CentreSearch& search, State* nearest);

}  // namespace sepset
