#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "sepset/graph/chain.hpp"
#include "sepset/learning/attributes.hpp"

namespace sepset {

// The weights of a chain model over attributes, as sparse rows of (label, weight). There is a row
// for each previous label, then for each state attribute, then for each pair of an edge attribute
// and a previous label.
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

  // 0 if the row has no weight for the label.
  [[nodiscard]] float weight(std::size_t row, Label label) const;

  // Throws unless the arrays fit together and every weight is finite.
  void check() const;
};

// Turns weights and observations into the scores of a chain, reusing its memory.
template <class Scalar>
class ChainScorer {
 public:
  explicit ChainScorer(const ChainWeights& weights);

  // Added to every transition, as [from][to].
  void add_to_transitions(std::span<const float> scores);

  // The view is valid until the next call.
  [[nodiscard]] BasicChain<Scalar> score(const Observations& observations, std::size_t sequence);

 private:
  void add_row(std::size_t row, float value, Scalar* scores) const;

  const ChainWeights* weights_;
  Buffer<Scalar> states_;
  Buffer<Scalar> transitions_;
  Buffer<Scalar> edges_;
};

}  // namespace sepset
