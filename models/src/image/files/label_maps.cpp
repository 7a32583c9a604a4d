#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "files/raster.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/models/image/image_file.hpp"

namespace sepset {
namespace {

constexpr std::size_t max_stroke_colours = 32;
constexpr State white = 0xff'ffff;
constexpr State is_colour = white + 1;  // A flag that keeps colours apart from indices.

Raster read_lossless(const std::filesystem::path& path) {
  Raster raster = read_raster(path);
  if (raster.is_lossy) {
    throw InputError(raster.name, 0, "JPEG blurs labels into one another. Save them as PNG.");
  }
  raster.turn_upright();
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

LabelMap first_channel(const Raster& raster) {
  LabelMap map{{raster.width, raster.height}, Assignment(raster.pixels())};
  for (std::size_t pixel = 0; pixel < raster.pixels(); ++pixel) {
    map.labels[pixel] = raster.sample(pixel, 0);
  }
  for (const Rgba& entry : raster.palette) map.palette.push_back({entry[0], entry[1], entry[2]});
  return map;
}

// 0xBBGGRR
State colour_code(const Raster& raster, std::size_t pixel) {
  if (!raster.palette.empty()) {
    const Rgba& entry = raster.palette[raster.sample(pixel, 0)];
    return entry[0] | entry[1] << 8U | entry[2] << 16U;
  }
  State code = 0;
  for (std::size_t c = 0; c < 3; ++c) {
    code |= raster.sample(pixel, c % raster.colours) * 255 / raster.largest << (8 * c);
  }
  return code;
}

// The pixels that share a value.
struct Group {
  std::size_t size = 0;
  State colour = 0;
  State label = unmarked;
};
using Groups = std::map<State, Group>;

// Calls visit(group, run) for each run of equal values.
void for_each_run(Assignment& values, Groups& groups, auto visit) {
  for (auto first = values.begin(); first != values.end();) {
    const auto last = std::find_if(first, values.end(), [&](State v) { return v != *first; });
    visit(groups[*first], std::span(first, last));
    first = last;
  }
}

std::optional<State> find_background(const Groups& groups, const Raster& raster) {
  if (groups.contains(unmarked)) return std::nullopt;
  for (const auto& [value, group] : groups) {
    if ((group.colour == white || value == 255) && 2 * group.size > raster.pixels()) return value;
  }
  for (const auto& [value, group] : groups) {
    if (group.colour == 0 && (value == is_colour || !raster.palette.empty())) return value;
  }
  return 0;
}

}  // namespace

LabelMap read_label_map(const std::filesystem::path& path) {
  const Raster raster = read_lossless(path);
  if (has_colours(raster)) {
    throw InputError(raster.name, 0,
                     "this holds colours, which do not say what the labels are. Save it as a "
                     "palette or grey PNG whose values are the labels.");
  }
  return first_channel(raster);
}

LabelMap read_scribbles(const std::filesystem::path& path) {
  const Raster raster = read_lossless(path);
  const bool by_colour = has_colours(raster);
  LabelMap map = first_channel(raster);
  for (std::size_t pixel = 0; pixel < raster.pixels(); ++pixel) {
    if (by_colour) map.labels[pixel] = colour_code(raster, pixel) | is_colour;
    if (raster.is_transparent(pixel)) map.labels[pixel] = unmarked;
  }

  Groups groups;
  const bool is_painted = raster.palette.empty() && (by_colour || raster.channels() > 1);
  for_each_run(map.labels, groups, [&](Group& group, std::span<State> run) {
    group.size += run.size();
    group.colour = colour_code(raster, run.data() - map.labels.data());
    if (is_painted && groups.size() > max_stroke_colours + 1) {
      throw InputError(raster.name, 0,
                       fmt::format("this has over {} colours. Paint with a hard brush, without "
                                   "smoothing, on a black, white or transparent layer.",
                                   max_stroke_colours));
    }
  });

  // A transparent index or grey value is a background too, and has its place among the others.
  std::optional<State> background = find_background(groups, raster);
  if (!background && !by_colour) {
    const State hidden =
        raster.sample(std::ranges::find(map.labels, unmarked) - map.labels.begin(), 0);
    if (!groups.contains(hidden)) background = hidden;
  }
  for (auto& [value, group] : groups) {
    if (value == unmarked || value == background) continue;
    group.label =
        by_colour ? map.palette.size() : value - (background && *background < value ? 1 : 0);
    if (!by_colour) continue;
    map.palette.push_back({static_cast<std::uint8_t>(group.colour),
                           static_cast<std::uint8_t>(group.colour >> 8U),
                           static_cast<std::uint8_t>(group.colour >> 16U)});
  }
  if (!raster.palette.empty() && background) map.palette.erase(map.palette.begin() + *background);
  for_each_run(map.labels, groups, [](const Group& group, std::span<State> run) {
    std::ranges::fill(run, group.label);
  });
  return map;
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
