#pragma once

#include <cstdint>
#include <vector>

#include "sepset/graph/support/memory.hpp"

namespace sepset {

// What is observed at each position: a sparse vector of numbered attributes.
struct Attributes {
  std::size_t count = 0;             // Every id is below this.
  Buffer<std::size_t> starts = {0};  // One more than there are positions.
  Buffer<std::uint32_t> ids;
  Buffer<float> values;  // Empty if all are 1.

  // Calls visit(id, value) for each attribute of a position. With a count of 0 there are none.
  void for_each(std::size_t position, auto visit) const {
    if (count == 0) return;
    for (std::size_t k = starts[position], end = starts[position + 1]; k < end; ++k) {
      visit(ids[k], values.empty() ? 1.0F : values[k]);
    }
  }
};

// The input of a chain model.
struct Observations {
  std::vector<std::size_t> starts = {0};  // The first position of each sequence, and the total.
  Attributes states;                      // Each has a weight for some labels.
  Attributes edges;  // Each has a weight for some pairs of the previous label and this one.

  [[nodiscard]] std::size_t num_sequences() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t length(std::size_t sequence) const {
    return starts[sequence + 1] - starts[sequence];
  }
};

}  // namespace sepset
