#include "dense/tiling.hpp"

namespace sepset::dense {
namespace {

constexpr std::size_t band = 64;  // Rows, and in a volume also slices.
constexpr std::size_t least_tiles_in_part = 16;

// Adds the tiles that start within a tile's length of column x, in the band at (y0, z0).
void add_column(const GridShape& shape, std::size_t x, std::size_t y0, std::size_t z0,
                std::vector<std::uint32_t>& first_pixels) {
  for (std::size_t z = z0; z < std::min(z0 + band, shape.depth); ++z) {
    for (std::size_t y = y0; y < std::min(y0 + band, shape.height); ++y) {
      const std::size_t first = (shape.pixel(x, y, z) + tile_size - 1) / tile_size * tile_size;
      if (first < shape.pixel(shape.width, y, z))
        first_pixels.push_back(static_cast<std::uint32_t>(first));
    }
  }
}

}  // namespace

Tiling::Tiling(const GridShape& shape, const ThreadPool& pool) : pixels_(shape.pixels()) {
  first_pixels_.reserve(pixels_ / tile_size + 1);
  for (std::size_t z = 0; z < shape.depth; z += band) {
    for (std::size_t y = 0; y < shape.height; y += band) {
      for (std::size_t x = 0; x < shape.width; x += tile_size)
        add_column(shape, x, y, z, first_pixels_);
    }
  }
  parts_ = std::clamp<std::size_t>(tiles() / least_tiles_in_part, 1, pool.size());
}

void Tiling::for_parts(const ThreadPool& pool, const ThreadPool::RangeTask& task) const {
  pool.for_ranges(parts_, [&](std::size_t /*thread*/, std::size_t begin, std::size_t end) {
    for (std::size_t part = begin; part < end; ++part) {
      task(part, tiles() * part / parts_, tiles() * (part + 1) / parts_);
    }
  });
}

}  // namespace sepset::dense
