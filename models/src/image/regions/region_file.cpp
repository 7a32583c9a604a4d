#include <fmt/core.h>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/models/image/image_file.hpp"
#include "sepset/models/image/npy.hpp"
#include "sepset/models/image/regions.hpp"

namespace sepset {

Regions read_regions(const std::filesystem::path& path, const GridShape& shape,
                     Orientation orientation) {
  const auto checked = [&](const ImageView& map) {
    try {
      map.require_shape("the region map", shape);
      return regions_of(map);
    } catch (const Error& error) {
      throw InputError(path.string(), 0, error.what());
    }
  };
  const std::string name = ascii_lower(path.string());
  if (!name.ends_with(".npy") && !name.ends_with(".npy.gz")) {
    const LabelMap map = read_label_map(path, orientation);
    return checked(map.view());
  }
  const NpyArray array = read_npy(path);
  if (array.shape != std::vector{shape.height, shape.width}) {
    throw InputError(array.name, 0,
                     fmt::format("this has the shape {}, but the image's regions need ({}, {}).",
                                 array.shape_text(), shape.height, shape.width));
  }
  return checked({array.bytes.data(), array.type, GridShape{shape.width, shape.height}, 1,
                  Strides{.x = array.strides[1], .y = array.strides[0]}});
}

}  // namespace sepset
