#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// Vector kernels for the permutohedral lattice. Pixels are handled a tile at a time, which stays in
// cache. The values of a pixel or a vertex are a row of `stride` floats.
namespace sepset::dense {

inline constexpr std::size_t tile_size = 64;

// Few channels get less than a whole vector.
[[nodiscard]] std::size_t stride_for(std::size_t channels);

// The hash of a vertex. It is linear in the coordinates, so a step along an axis adds a constant.
struct Key {
  std::uint32_t low;
  std::uint32_t high;

  Key operator+(Key other) const { return {low + other.low, high + other.high}; }
  bool operator==(const Key& other) const {
    return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other);
  }
};

// The simplices that enclose a tile's pixels. Arrays are [corner][pixel].
struct Simplices {
  std::size_t corners;
  const std::uint32_t* vertices;
  const float* weights;
};

// A tile's rows, without padding.
struct Packed {
  const float* values;
  std::size_t pixels;
  std::size_t channels;
  const float* next;  // The next tile's, to be fetched meanwhile.
};

struct Neighbours {
  std::uint32_t before;
  std::uint32_t after;
};

struct Embedding {
  std::size_t dimensions;
  Key origin;
  const Key* steps;     // One for each corner. They sum to 0.
  const float* scales;  // From index 1, of each feature as it is mapped onto the lattice's plane.
  float reach;          // The largest size of a feature.
};

struct Kernels {
  // From features[dimension][pixel], the corners' barycentric weights and the halves of their keys.
  // Returns false if a feature is NaN or out of reach.
  bool (*embed)(const Embedding& embedding, const float* features, float* weights,
                std::uint32_t* low, std::uint32_t* high);
  // Divides each pixel's weights by the root of Sum_corners weight * mass.
  void (*normalise)(Simplices tile, const float* masses, float* weights);

  // vertex += weight * pixel. The stride may be 1.
  void (*splat)(Simplices tile, const float* pixels, float* vertices, std::size_t stride);
  // pixel += gains * Sum_corners weight * vertex
  void (*slice)(Simplices tile, const float* vertices, const float* gains, float* pixels,
                std::size_t stride);
  // out = in + (before + after) / 2, for the vertices from `begin` to `end`. The stride may be 1.
  void (*blur)(const Neighbours* neighbours, std::size_t begin, std::size_t end, const float* in,
               float* out, std::size_t stride);
  // out = in * matrix, for `count` rows. The matrix has `labels` rows.
  void (*multiply)(const float* matrix, std::size_t labels, std::size_t count, const float* in,
                   float* out, std::size_t stride);

  // Spreads a tile's rows to the stride. Rows past the last pixel are filled with zeros.
  void (*pad)(const Packed& packed, float padding, float* pixels, std::size_t stride);
  // The reverse, for `count` rows.
  void (*pack)(const float* pixels, std::size_t count, std::size_t channels, float* packed,
               std::size_t stride);
  // Turns each of a tile's rows from costs into probabilities.
  void (*softmin)(float* pixels, std::size_t stride);
  // The first place of the least cost in each of a tile's rows.
  void (*cheapest)(const float* pixels, std::uint32_t* labels, std::size_t stride);
};

[[nodiscard]] const Kernels& kernels();

}  // namespace sepset::dense
