#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "sepset/graph/support/memory.hpp"

namespace sepset {

using Bytes = std::span<const std::uint8_t>;
using Rgba = std::array<std::uint8_t, 4>;

constexpr bool is_grey(const Rgba& colour) {
  return colour[0] == colour[1] && colour[1] == colour[2];
}

// The samples of an image file as they are stored: not stretched, looked up or turned upright.
struct Raster {
  std::string name;  // Of the file.
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t colours = 1;  // 1 for grey or a palette index, or 3.
  bool has_alpha = false;   // As one more channel.
  unsigned largest = 255;   // That a sample could be. Above 255 it takes two bytes, high first.
  bool is_lossy = false;
  int orientation = 1;  // EXIF's code.
  std::vector<Rgba> palette;
  Buffer<std::uint8_t> bytes;

  [[nodiscard]] std::size_t pixels() const { return height * width; }
  [[nodiscard]] std::size_t channels() const { return colours + (has_alpha ? 1 : 0); }
  [[nodiscard]] std::size_t pixel_bytes() const { return channels() * (largest > 255 ? 2 : 1); }
  [[nodiscard]] unsigned sample(std::size_t pixel, std::size_t channel) const {
    const std::size_t at = pixel * channels() + channel;
    return largest > 255 ? bytes[2 * at] * 256U + bytes[2 * at + 1] : bytes[at];
  }
  // More so than not.
  [[nodiscard]] bool is_transparent(std::size_t pixel) const {
    if (!palette.empty()) return palette[bytes[pixel]][3] < 128;
    return has_alpha && 2 * sample(pixel, colours) < largest;
  }

  // Makes room for the size that a header declares, or throws if that is out of bounds.
  void allocate();
  void turn_upright();
};

// Tells the format by the file's first bytes.
[[nodiscard]] Raster read_raster(const std::filesystem::path& path);

void decode_png(Bytes file, Raster& raster);
void decode_jpeg(Bytes file, Raster& raster);
void decode_netpbm(Bytes file, Raster& raster);
[[nodiscard]] std::string encode_png(const Raster& raster);

// From EXIF's TIFF structure. It is 1, for upright, if the tag is missing or makes no sense.
[[nodiscard]] int exif_orientation(Bytes exif);

}  // namespace sepset
