#include "sepset/learning/chain_weights.hpp"

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {

float ChainWeights::weight(std::size_t row, Label label) const {
  for (std::size_t k = starts[row]; k < starts[row + 1]; ++k) {
    if (labels[k] == label) return values[k];
  }
  return 0;
}

void ChainWeights::check() const {
  // No early exits, so that the loops are vectorised.
  std::uint16_t highest_label = 0;
  for (const std::uint16_t label : labels) highest_label = std::max(highest_label, label);
  int faults = 0;
  for (const float value : values) faults |= static_cast<int>(!std::isfinite(value));
  for (std::size_t row = 1; row < starts.size(); ++row) {
    faults |= static_cast<int>(starts[row] < starts[row - 1]);
  }
  if (faults != 0 || highest_label >= num_labels || num_labels > max_labels ||
      starts.size() != num_rows() + 1 || starts.back() != labels.size() ||
      values.size() != labels.size()) {
    throw Error("the weights are not finite, or do not fit their labels and attributes.");
  }
}

template <class Scalar>
ChainScorer<Scalar>::ChainScorer(const ChainWeights& weights)
    : weights_(&weights), transitions_(weights.num_labels * weights.num_labels, 0) {
  for (Label from = 0; from < weights.num_labels; ++from) {
    add_row(ChainWeights::transition_row(from), 1, &transitions_[from * weights.num_labels]);
  }
}

template <class Scalar>
void ChainScorer<Scalar>::add_to_transitions(std::span<const float> scores) {
  for (std::size_t k = 0; k < scores.size(); ++k) transitions_[k] += scores[k];
}

template <class Scalar>
inline void ChainScorer<Scalar>::add_row(std::size_t row, float value, Scalar* scores) const {
  const std::uint16_t* const labels = weights_->labels.data();
  const float* const values = weights_->values.data();
  for (std::size_t k = weights_->starts[row], end = weights_->starts[row + 1]; k < end; ++k) {
    scores[labels[k]] += static_cast<Scalar>(value) * values[k];
  }
}

template <class Scalar>
BasicChain<Scalar> ChainScorer<Scalar>::score(const Observations& observations,
                                              std::size_t sequence) {
  const std::size_t labels = weights_->num_labels;
  const std::size_t first = observations.starts[sequence];
  const std::size_t length = observations.length(sequence);
  states_.assign(length * labels, 0);
  for (std::size_t t = 0; t < length; ++t) {
    observations.states.for_each(first + t, [&](std::size_t attribute, float value) {
      add_row(weights_->state_row(attribute), value, &states_[t * labels]);
    });
  }
  if (weights_->num_edge_attributes == 0 || length < 2) {
    return {length, labels, states_, transitions_};
  }

  require_memory(static_cast<double>((length - 1) * transitions_.size() * sizeof(Scalar)),
                 "a transition matrix for each position");
  edges_.resize((length - 1) * transitions_.size());
  for (std::size_t t = 1; t < length; ++t) {
    Scalar* const matrix = &edges_[(t - 1) * transitions_.size()];
    std::ranges::copy(transitions_, matrix);
    observations.edges.for_each(first + t, [&](std::size_t attribute, float value) {
      for (Label from = 0; from < labels; ++from) {
        add_row(weights_->edge_row(attribute, from), value, matrix + from * labels);
      }
    });
  }
  return {length, labels, states_, edges_};
}

template class ChainScorer<float>;
template class ChainScorer<double>;

}  // namespace sepset
