#include <fmt/core.h>

#include <algorithm>

#include "files/raster.hpp"
#include "files/strokes.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/models/image/image_file.hpp"

namespace sepset {
namespace {

Raster read_lossless(const std::filesystem::path& path, Orientation orientation) {
  Raster raster = read_raster(path);
  if (raster.is_lossy) {
    throw InputError(raster.name, 0, "JPEG blurs labels into one another. Save them as PNG.");
  }
  if (orientation == Orientation::upright) raster.turn_upright();
  return raster;
}

bool has_colours(const Raster& raster) {
  for (std::size_t pixel = 0; raster.colours == 3 && pixel < raster.pixels(); ++pixel) {
    const unsigned red = raster.sample(pixel, 0);
    const bool is_coloured = raster.sample(pixel, 1) != red || raster.sample(pixel, 2) != red;
    if (is_coloured && !raster.is_transparent(pixel)) return true;
  }
  return false;
}

LabelMap channel_of(const Raster& raster, std::size_t channel) {
  LabelMap map{{raster.width, raster.height}, Assignment(raster.pixels())};
  for (std::size_t pixel = 0; pixel < raster.pixels(); ++pixel) {
    map.labels[pixel] = raster.sample(pixel, channel);
  }
  for (const Rgba& entry : raster.palette) map.palette.push_back({entry[0], entry[1], entry[2]});
  return map;
}

bool varies(const Raster& raster, std::size_t channel) {
  for (std::size_t pixel = 1; pixel < raster.pixels(); ++pixel) {
    if (raster.sample(pixel, channel) != raster.sample(0, channel)) return true;
  }
  return false;
}

bool only_alpha_varies(const Raster& raster) {
  if (!raster.has_alpha) return false;
  for (std::size_t c = 0; c < raster.colours; ++c) {
    if (varies(raster, c)) return false;
  }
  return varies(raster, raster.colours);
}

}  // namespace

LabelMap read_label_map(const std::filesystem::path& path, Orientation orientation) {
  const Raster raster = read_lossless(path, orientation);
  if (only_alpha_varies(raster)) return channel_of(raster, raster.colours);
  if (has_colours(raster)) {
    throw InputError(raster.name, 0,
                     "this holds colours, which do not say what the labels are. Save it as a "
                     "palette or grey PNG whose values are the labels.");
  }
  return channel_of(raster, 0);
}

LabelMap read_scribbles(const std::filesystem::path& path, Orientation orientation) {
  return find_strokes(read_lossless(path, orientation));
}

void write_label_map(const LabelMap& map, OutputFile& file) {
  Raster raster{"the label map", map.view().shape().rows(), map.shape.width};
  const State highest = std::ranges::max(map.labels);
  if (highest > 65'535) {
    throw Error(fmt::format("label {} is above 65535, the most that a PNG can hold.", highest));
  }
  raster.largest = highest > 255 ? 65'535 : 255;
  raster.allocate();
  if (highest > 255) {
    for (std::size_t pixel = 0; pixel < raster.pixels(); ++pixel) {
      raster.bytes[2 * pixel] = map.labels[pixel] >> 8U;
      raster.bytes[2 * pixel + 1] = map.labels[pixel] & 255U;
    }
  } else {
    std::ranges::copy(map.labels, raster.bytes.begin());
    const Palette usual = default_palette(highest + 1);
    for (State label = 0; label <= highest; ++label) {
      const Colour& colour = label < map.palette.size() ? map.palette[label] : usual[label];
      raster.palette.push_back({colour[0], colour[1], colour[2], 255});
    }
  }
  file.write(encode_png(raster));
  file.commit();
}

void write_label_map(const LabelMap& map, const std::filesystem::path& path) {
  OutputFile file(path);
  write_label_map(map, file);
}

}  // namespace sepset
