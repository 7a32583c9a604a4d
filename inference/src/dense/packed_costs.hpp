#pragma once

#include "sepset/graph/grid/unary_costs.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset::dense {

// Unary costs in float32. Large costs would swallow what is added to them, so a pixel's may all be
// lowered by the least.
struct PackedCosts {
  PackedCosts(const UnaryCosts& unary, const ThreadPool& pool);

  Buffer<float> values;   // [pixel][label]
  double lowered_by = 0;  // In all.
};

}  // namespace sepset::dense
