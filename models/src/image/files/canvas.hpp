#pragma once

#include <algorithm>
#include <optional>

#include "files/raster.hpp"
#include "sepset/models/image/image.hpp"

namespace sepset {

// The pixels of a painted file that share an index, a grey value or a colour.
struct Paint {
  State value = 0;  // The index or the grey value; otherwise 0xBBGGRR.
  Colour colour{};
  std::size_t size = 0;
};

struct Canvas {
  static constexpr std::uint32_t clear = 0;  // The paint of transparent pixels, if only of none.

  GridShape shape;
  std::vector<Paint> paints;  // After `clear`, by rising value.
  std::vector<std::uint32_t> paint_at;
  bool by_colour = false;  // The values are colours.
  bool fades = false;      // Some pixels were too faint to count as painted.

  explicit Canvas(const Raster& raster);

  // Whether test(q) holds for a pixel within that many steps.
  [[nodiscard]] bool any_near(std::size_t pixel, std::size_t reach, auto test) const {
    const std::size_t x = pixel % shape.width;
    const std::size_t y = pixel / shape.width;
    for (std::size_t v = y - std::min(y, reach); v <= y + reach && v < shape.height; ++v) {
      for (std::size_t u = x - std::min(x, reach); u <= x + reach && u < shape.width; ++u) {
        if (test(v * shape.width + u)) return true;
      }
    }
    return false;
  }
};

// The paint that stands for no stroke, if there is one.
[[nodiscard]] std::optional<std::uint32_t> find_background(const Canvas& canvas);

}  // namespace sepset
