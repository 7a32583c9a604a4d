#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "dense/kernels.hpp"
#include "sepset/graph/grid/image_view.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset::dense {

// An image's pixels, in tiles of consecutive ones. The tiles are ordered down the columns of a band
// of rows, so that each finds in cache the vertices of the last. Threads take parts of that order.
class Tiling {
 public:
  Tiling(const GridShape& shape, const ThreadPool& pool);

  [[nodiscard]] std::size_t pixels() const { return pixels_; }
  [[nodiscard]] std::size_t tiles() const { return first_pixels_.size(); }
  [[nodiscard]] std::size_t parts() const { return parts_; }
  [[nodiscard]] std::size_t first_pixel(std::size_t tile) const { return first_pixels_[tile]; }
  [[nodiscard]] std::size_t pixels_in(std::size_t tile) const {
    return std::min(tile_size, pixels_ - first_pixel(tile));
  }
  bool operator==(const Tiling&) const = default;

  // A tile's share of an array of [pixel][channel].
  [[nodiscard]] Packed packed(const float* values, std::size_t channels, std::size_t tile) const {
    return {values + first_pixel(tile) * channels, pixels_in(tile), channels,
            values + first_pixel(std::min(tile + 1, tiles() - 1)) * channels};
  }

  // Calls task(part, its first tile, the end of its tiles).
  void for_parts(const ThreadPool& pool, const ThreadPool::RangeTask& task) const;

 private:
  std::size_t pixels_;
  std::vector<std::uint32_t> first_pixels_;
  std::size_t parts_;
};

}  // namespace sepset::dense
