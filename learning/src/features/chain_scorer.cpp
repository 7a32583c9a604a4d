#include "sepset/learning/chain_scorer.hpp"

#include <algorithm>

#include "sepset/graph/support/simd.hpp"

namespace sepset {

ChainScorer::ChainScorer(const ChainWeights& weights)
    : weights_(&weights),
      stride_(padded(weights.num_labels)),
      rows_({weights.starts, weights.labels, weights.values}, stride_) {
  require_memory(static_cast<double>(weights.num_labels * stride_ * sizeof(float)),
                 "the transitions");
  transitions_.assign(weights.num_labels * stride_, 0);
  for (Label from = 0; from < weights.num_labels; ++from) {
    rows_.add(ChainWeights::transition_row(from), 1, &transitions_[from * stride_]);
  }
}

void ChainScorer::score_states(const Attributes& attributes, std::size_t first,
                               std::size_t length) {
  const ChainWeights& weights = *weights_;
  const std::size_t count =
      attributes.count == 0 ? 0 : attributes.starts[first + length] - attributes.starts[first];
  for (std::size_t k = 0; k < count; ++k) {
    __builtin_prefetch(
        &weights.starts[weights.state_row(attributes.ids[attributes.starts[first] + k])]);
  }
  states_.resize(length * stride_);
  const std::size_t labels = weights.num_labels;
  const std::size_t state_rows = weights.state_row(0);
  rows_.score(count, states_, [&](auto add, auto end_row) {
    for (std::size_t t = first; t < first + length; ++t) {
      attributes.for_each(t, [&](auto id, float x) { add(state_rows + id, x, labels); });
      end_row();
    }
  });
}

void ChainScorer::score_edges(const Attributes& attributes, std::size_t first, std::size_t length) {
  require_memory(static_cast<double>((length - 1) * transitions_.size() * sizeof(float)),
                 "a transition matrix for each position");
  edges_.resize((length - 1) * transitions_.size());
  for (std::size_t t = 1, matrix = 0; t < length; ++t, matrix += transitions_.size()) {
    std::ranges::copy(transitions_, &edges_[matrix]);
    attributes.for_each(first + t, [&](std::size_t attribute, float value) {
      for (Label from = 0; from < weights_->num_labels; ++from) {
        rows_.add(weights_->edge_row(attribute, from), value, &edges_[matrix + from * stride_]);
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
