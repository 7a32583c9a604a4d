#pragma once

#include <cstdint>
#include <limits>

#include "sepset/graph/chain.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {

// The weights of a chain model over attributes, as sparse rows of (label, weight). There is a row
// for each previous label, then for each state attribute, then for each pair of an edge attribute
// and a previous label. Within a row the labels rise. A weight that is 0 may be listed or not.
struct ChainWeights {
  static constexpr std::size_t max_labels = std::numeric_limits<std::uint16_t>::max();

  std::size_t num_labels = 0;
  std::size_t num_state_attributes = 0;
  std::size_t num_edge_attributes = 0;
  Buffer<std::uint32_t> starts;  // One more than there are rows.
  Buffer<std::uint16_t> labels;
  Buffer<float> values;

  [[nodiscard]] static std::size_t transition_row(Label from) { return from; }
  [[nodiscard]] std::size_t state_row(std::size_t attribute) const {
    return num_labels + attribute;
  }
  [[nodiscard]] std::size_t edge_row(std::size_t attribute, Label from) const {
    return num_labels + num_state_attributes + attribute * num_labels + from;
  }
  [[nodiscard]] std::size_t num_rows() const { return edge_row(num_edge_attributes, 0); }
  [[nodiscard]] std::size_t row_size(std::size_t row) const {
    return starts[row + 1] - starts[row];
  }

  // How many are not 0.
  [[nodiscard]] std::size_t num_active() const;
  // 0 if the row has no weight for the label.
  [[nodiscard]] float weight(std::size_t row, Label label) const;

  // Throws unless the arrays fit together and every weight is finite.
  void check() const;
};

}  // namespace sepset
