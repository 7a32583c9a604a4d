#pragma once

#include "files/raster.hpp"
#include "sepset/models/image/image.hpp"

namespace sepset {

// The labels that a painted file stands for, by the rules of `read_scribbles`.
[[nodiscard]] LabelMap find_strokes(const Raster& raster);

}  // namespace sepset
