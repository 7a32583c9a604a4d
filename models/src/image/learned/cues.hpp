#pragma once

#include "planes.hpp"

namespace sepset::learned {

// The order of a cell's cues: the constant 1, colour, texture and position.
struct CueLayout {
  static constexpr std::size_t filters = 6;  // Of texture, at each of these levels of detail.
  static constexpr std::size_t levels = 3;
  static constexpr std::size_t windows = 2;  // Round the cell, a near one and a wide one.

  static constexpr std::size_t colour = 1;
  std::size_t texture;
  std::size_t position = texture + windows * levels * filters;
  std::size_t size = position + 3;

  static CueLayout of(std::size_t channels) { return {colour + (1 + windows) * channels}; }
};

struct CellCues {
  GridShape cells;
  std::size_t size;
  Buffer<float> values;  // [cell][cue]

  [[nodiscard]] const float* operator[](std::size_t cell) const { return &values[cell * size]; }
};

// The side of a cell is a multiple of 4.
[[nodiscard]] CellCues measure_cues(const Planes& colours, std::size_t cell);

}  // namespace sepset::learned
