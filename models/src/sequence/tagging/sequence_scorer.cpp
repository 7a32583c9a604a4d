#include "sepset/models/sequence/sequence_scorer.hpp"

namespace sepset {

SequenceScorer::SequenceScorer(const SequenceModel& model, AllowedTransitions condition)
    : model_(&model),
      allowed_(model.generative() != nullptr ? &model.generative()->allowed() : &model.allowed()),
      condition_(std::move(condition)),
      scorer_(model.log_weights()),
      is_independent_(model.log_weights().starts[model.labels().size()] == 0 &&
                      model.weights().num_edge_attributes == 0 && allowed_->allows_all() &&
                      condition_.allows_all()) {
  scorer_.restrict(*allowed_);
  if (model.kind() == ModelKind::memm) {
    const bool has_edges = model.weights().num_edge_attributes > 0;
    normaliser_.emplace(has_edges ? std::span<const float>() : scorer_.transitions(),
                        model.labels().size());
  } else {
    scorer_.restrict(condition_);
  }
}

BasicChain<float> SequenceScorer::score(const Observations& observations, std::size_t sequence) {
  constexpr Label boundary = AllowedTransitions::boundary;
  BasicChain<float> chain = scorer_.score(observations, sequence);
  if (chain.length == 0) return chain;
  const std::span<float> states = scorer_.states();
  allowed_->restrict_successors(boundary, states.data());

  if (const GenerativeModel* generative = model_->generative()) {
    make_room(scratch_, chain.stride);
    for (std::size_t t = 0; t < chain.length; ++t) {
      generative->complete_scores(model_->weights(), observations.states,
                                  observations.starts[sequence] + t, t == 0,
                                  &states[t * chain.stride], scratch_.data());
    }
  }
  if (normaliser_) normaliser_->normalise(chain, states);
  if (normaliser_ && !condition_.allows_all()) {  // Only now, or the sums would leave it out.
    transitions_.assign(chain.transitions.begin(), chain.transitions.end());
    condition_.restrict_matrices(std::span(transitions_), chain.stride);
    chain.transitions = transitions_;
  }

  float* const last = &states[(chain.length - 1) * chain.stride];
  allowed_->restrict_ends(last);
  condition_.restrict_successors(boundary, states.data());
  condition_.restrict_ends(last);
  return chain;
}

}  // namespace sepset
