#pragma once

#include "planes.hpp"
#include "sepset/models/image/regions.hpp"

namespace sepset {

// For callers that have the perceived_colours() already.
[[nodiscard]] Regions slic(const Planes& colours, const SlicOptions& options,
                           const ThreadPool& pool);

}  // namespace sepset
