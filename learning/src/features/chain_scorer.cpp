#include "sepset/learning/chain_scorer.hpp"

#include <algorithm>

#include "sepset/graph/support/simd.hpp"

namespace sepset {

ChainScorer::ChainScorer(const ChainWeights& weights)
    : weights_(&weights), stride_(padded(weights.num_labels)), full_rows_{.stride = stride_} {
  require_memory(static_cast<double>(weights.num_labels * stride_ * sizeof(float)),
                 "the transitions");
  transitions_.assign(weights.num_labels * stride_, 0);
  for (Label from = 0; from < weights.num_labels; ++from) {
    add(term(ChainWeights::transition_row(from), 1, from * stride_), transitions_);
  }
}

inline void ChainScorer::add(const Term& term, Buffer<float>& scores) const {
  for (std::size_t k = term.begin; k < term.end; ++k) {
    scores[term.scores + weights_->labels[k]] += term.value * weights_->values[k];
  }
}

// Rows with a weight for every label go to the vector kernel, which may read on into the next row:
// that lands in the padding. Each pass prefetches for the next, and none branches on a row's kind.
void ChainScorer::score_states(const Attributes& attributes, std::size_t first,
                               std::size_t length) {
  const ChainWeights& weights = *weights_;
  const std::size_t count =
      attributes.count == 0 ? 0 : attributes.starts[first + length] - attributes.starts[first];
  for (std::size_t k = 0; k < count; ++k) {
    __builtin_prefetch(
        &weights.starts[weights.state_row(attributes.ids[attributes.starts[first] + k])]);
  }
  make_room(full_rows_.row_sizes, length);
  make_room(full_rows_.dense, count + 1);
  make_room(full_rows_.dense_values, count + 1);
  make_room(other_rows_, count + 1);
  std::uint32_t* const full = full_rows_.dense.data();
  float* const full_values = full_rows_.dense_values.data();
  Term* other = other_rows_.data();
  std::size_t num_full = 0;
  for (std::size_t t = 0; t < length; ++t) {
    const std::size_t before = num_full;
    attributes.for_each(first + t, [&](std::size_t attribute, float value) {
      const Term row = *other = term(weights.state_row(attribute), value, t * stride_);
      __builtin_prefetch(weights.values.data() + row.begin);
      __builtin_prefetch(weights.labels.data() + row.begin);
      full[num_full] = row.begin;
      full_values[num_full] = value;
      const auto is_full = static_cast<std::size_t>(row.end - row.begin == weights.num_labels) &
                           static_cast<std::size_t>(row.begin + stride_ <= weights.values.size());
      num_full += is_full;
      other += 1 - is_full;
    });
    full_rows_.row_sizes[t] = static_cast<std::uint32_t>(num_full - before);
  }
  full_rows_.starts = {{}, {length, num_full, 0}};
  states_.resize(length * stride_);
  full_rows_.apply(0, weights.values.data(), 0.0F, states_.data());
  for (const Term& row : std::span(other_rows_.data(), other)) add(row, states_);
}

void ChainScorer::score_edges(const Attributes& attributes, std::size_t first, std::size_t length) {
  require_memory(static_cast<double>((length - 1) * transitions_.size() * sizeof(float)),
                 "a transition matrix for each position");
  edges_.resize((length - 1) * transitions_.size());
  for (std::size_t t = 1, matrix = 0; t < length; ++t, matrix += transitions_.size()) {
    std::ranges::copy(transitions_, &edges_[matrix]);
    attributes.for_each(first + t, [&](std::size_t attribute, float value) {
      for (Label from = 0; from < weights_->num_labels; ++from) {
        add(term(weights_->edge_row(attribute, from), value, matrix + from * stride_), edges_);
      }
    });
  }
}

BasicChain<float> ChainScorer::score(const Observations& observations, std::size_t sequence) {
  const std::size_t first = observations.starts[sequence];
  const std::size_t length = observations.length(sequence);
  const bool has_edges = weights_->num_edge_attributes > 0 && length > 1;
  score_states(observations.states, first, length);
  if (has_edges) score_edges(observations.edges, first, length);
  return {.length = length,
          .num_labels = weights_->num_labels,
          .states = states_,
          .transitions = has_edges ? edges_ : transitions_,
          .stride = stride_};
}

}  // namespace sepset
