#include "sepset/graph/grid/neighbourhood.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {

Direction::Columns Direction::columns(const GridShape& shape, std::size_t row) const {
  // A step of -1 from 0 wraps round, and so is also past the end.
  if (row % shape.height + static_cast<std::size_t>(dy) >= shape.height) return {};
  if (row / shape.height + static_cast<std::size_t>(dz) >= shape.depth) return {};
  return {.begin = dx < 0 ? 1U : 0U, .end = shape.width - (dx > 0 ? 1 : 0)};
}

std::vector<Direction> Neighbourhood::directions(const GridShape& shape) const {
  for (const double distance : {spacing.x, spacing.y, spacing.z}) {
    if (std::isnormal(distance) && distance > 0) continue;
    throw Error(fmt::format("the spacing is ({}, {}, {}), but must be positive and finite.",
                            spacing.x, spacing.y, spacing.z));
  }
  std::vector<Direction> result;
  const auto add = [&](int dx, int dy, int dz) {
    const auto width = static_cast<std::ptrdiff_t>(shape.width);
    const auto height = static_cast<std::ptrdiff_t>(shape.height);
    result.push_back({dx, dy, dz, (dz * height + dy) * width + dx,
                      std::hypot(std::hypot(dx * spacing.x, dy * spacing.y), dz * spacing.z)});
  };
  add(1, 0, 0);
  add(0, 1, 0);
  if (shape.depth > 1) add(0, 0, 1);
  if (connectivity == Connectivity::faces) return result;
  add(1, 1, 0);
  add(-1, 1, 0);
  for (int k = 0; k < 9 && shape.depth > 1; ++k) {
    if (k != 4) add(k % 3 - 1, k / 3 - 1, 1);
  }
  return result;
}

}  // namespace sepset
