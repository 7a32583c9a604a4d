#include "files/raster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/input_file.hpp"

namespace sepset {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t max_pixels = std::size_t{1} << 28;

using Decoder = void (*)(Bytes, Raster&);

Decoder decoder_for(std::string_view start, const std::string& name) {
  if (start.starts_with("\x89PNG")) return decode_png;
  if (start.starts_with("\xff\xd8\xff")) return decode_jpeg;
  if (start.starts_with("P5") || start.starts_with("P6")) return decode_netpbm;
  if (start.empty()) throw InputError(name, 0, "the file is empty.");

  constexpr std::pair<std::string_view, std::string_view> others[] = {
      {"GIF8", "a GIF"},  {"BM", "a BMP"},          {"II*\0"sv, "a TIFF"}, {"MM\0*"sv, "a TIFF"},
      {"RIFF", "a WebP"}, {"\x93NUMPY", "a NumPy"}, {"P2", "a plain PGM"}, {"P3", "a plain PPM"}};
  for (const auto& [magic, format] : others) {
    if (start.starts_with(magic)) {
      throw InputError(name, 0, fmt::format("this is {} file. Save it as PNG.", format));
    }
  }
  throw InputError(name, 0, "this is not a PNG, JPEG, PGM or PPM image.");
}

}  // namespace

void Raster::allocate() {
  if (height == 0 || width == 0 || height > max_pixels / width) {
    throw InputError(name, 0,
                     fmt::format("the image is {} x {} pixels; it must have between 1 and {}.",
                                 width, height, max_pixels));
  }
  require_memory(static_cast<double>(pixels() * pixel_bytes()), name);
  bytes.resize(pixels() * pixel_bytes());
}

void Raster::turn_upright() {
  if (orientation == 1) return;
  const bool swaps_axes = orientation >= 5;
  const bool mirrors_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool mirrors_columns = orientation == 2 || orientation == 3 || orientation >= 7;
  const std::size_t size = pixel_bytes();
  Buffer<std::uint8_t> upright(bytes.size());
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      const std::size_t row = mirrors_rows ? height - 1 - y : y;
      const std::size_t column = mirrors_columns ? width - 1 - x : x;
      const std::size_t to = swaps_axes ? column * height + row : row * width + column;
      std::copy_n(&bytes[(y * width + x) * size], size, &upright[to * size]);
    }
  }
  bytes = std::move(upright);
  if (swaps_axes) std::swap(height, width);
}

Raster read_raster(const std::filesystem::path& path) {
  InputFile input(path);
  Buffer<char> file(std::size_t{1} << 18);
  std::size_t size = input.read(file);
  const Decoder decode = decoder_for({file.data(), size}, input.name());
  while (size == file.size()) {
    require_memory(3.0 * static_cast<double>(size), input.name());
    file.resize(2 * size);
    size += input.read(std::span(file).subspan(size));
  }
  Raster raster{.name = input.name()};
  decode({reinterpret_cast<const std::uint8_t*>(file.data()), size}, raster);
  return raster;
}

int exif_orientation(Bytes exif) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_size = 12;
  const auto number = [exif](std::size_t at, std::size_t size) {
    std::size_t value = 0;
    if (at + size > exif.size()) return value;
    for (std::size_t k = 0; k < size; ++k) {
      value = value * 256 + exif[at + (exif[0] == 'M' ? k : size - 1 - k)];
    }
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t k = 0; k < number(directory, 2); ++k) {
    const std::size_t entry = directory + 2 + k * entry_size;
    if (number(entry, 2) != orientation_tag) continue;
    const std::size_t code = number(entry + 8, 2);
    return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
  }
  return 1;
}

}  // namespace sepset
