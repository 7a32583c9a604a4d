#include "grid/layout.hpp"

#include <algorithm>

namespace sepset::local {

GridLayout::GridLayout(const Grid& grid, std::size_t num_lanes, std::size_t threads)
    : shape(grid.shape()),
      lanes(num_lanes),
      strip(std::max<std::size_t>((shape.width + lanes - 1) / lanes, 2)),
      blocks((shape.rows() - 1) * strip + std::max(shape.width, strip)) {
  for (const Direction& step : grid.directions()) {
    const std::ptrdiff_t rows = step.dz * static_cast<std::ptrdiff_t>(shape.height) + step.dy;
    const std::ptrdiff_t distance = rows * static_cast<std::ptrdiff_t>(strip) + step.dx;
    slots.push_back({distance, step.dx});
    slots.push_back({-distance, -step.dx});
    margin = std::max(margin, static_cast<std::size_t>(rows + 1) * strip);
  }
  const auto narrow = [](std::size_t size) { return static_cast<std::uint32_t>(size); };
  block = {.states = narrow(grid.num_labels()),
           .width = narrow(lanes),
           .size = narrow(lanes),
           .num_slots = narrow(slots.size()),
           .row_length = narrow(grid.num_labels() * lanes)};

  constexpr std::size_t least_shared_work = 8000;  // Less is done before a thread has woken.
  const std::size_t most =
      std::min(blocks / (4 * margin), blocks * slots.size() * block.states / least_shared_work);
  const std::size_t count = std::clamp<std::size_t>(most, 1, threads);
  std::size_t begin = margin;
  for (std::size_t k = 1; k < count; ++k) {
    const std::size_t end = margin + blocks * k / count / strip * strip;
    bands.push_back({begin, end - margin, false});
    seams.push_back({end - margin, end, true});
    begin = end;
  }
  bands.push_back({begin, margin + blocks, false});
}

}  // namespace sepset::local
