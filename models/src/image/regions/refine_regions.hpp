#pragma once

#include "sepset/graph/grid/contrast.hpp"
#include "sepset/models/image/refine.hpp"

namespace sepset {

template <class EngineOptions>
EngineOptions limited_by(const RefineOptions& options) {
  EngineOptions engine{.budget = options.budget};
  engine.max_iterations = options.max_iterations.value_or(engine.max_iterations);
  return engine;
}

// To a 256th of the largest, so that the edges of a factor graph share a few tables.
void round_weights(EdgeWeights& weights);

// For CrfKind::superpixel and robust.
[[nodiscard]] Refinement refine_on_regions(const ImageView& image, const Grid& grid,
                                           const RefineOptions& options);

}  // namespace sepset
