#include "sepset/learning/contexts/context_scorer.hpp"

#include <algorithm>

#include "sepset/graph/support/simd.hpp"

namespace sepset {

bool fits(const LabelContexts& contexts, std::span<const ChainWeights* const> weights) {
  const auto has_columns = [](const LabelContexts::Table& table, const ChainWeights* own) {
    return own->num_labels == table.columns &&
           (own->num_edge_attributes == 0 || table.kind == ContextTable::labels);
  };
  return std::ranges::equal(contexts.tables(), weights, has_columns);
}

ContextScorer::ContextScorer(const LabelContexts& contexts,
                             std::span<const ChainWeights* const> weights,
                             AllowedTransitions condition)
    : contexts_(&contexts),
      condition_(std::move(condition)),
      has_edges_(!weights.empty() && weights[0]->num_edge_attributes > 0),
      solver_(contexts.graph()) {
  if (!fits(contexts, weights)) throw Error("the weights do not fit the contexts of the labels.");
  for (const ChainWeights* table : weights) scorers_.emplace_back(*table);

  std::vector<float> transitions(scorers_[0].transitions().begin(),
                                 scorers_[0].transitions().end());
  condition_.restrict_matrices(std::span(transitions), padded(contexts.shape().num_labels));
  std::vector<float> triples;
  for (const auto [first, second] : contexts.triples())
    triples.push_back(scorers_[1].transitions()[first * padded(weights[1]->num_labels) + second]);
  triples.resize(contexts.triple_places(), 0);
  std::vector<float> links;
  for (const auto sum : contexts.link_weights())
    links.push_back(transitions[sum.transition] + triples[sum.triple]);
  solver_.set_link_scores(links);
}

// The chain's matrices hold what edge attributes add to the transitions, which the links have.
void ContextScorer::add_edge_scores(const BasicChain<float>& chain, std::span<float> scores) const {
  const std::span<const float> transitions = scorers_[0].transitions();
  const std::vector<LabelPair>& pairs = contexts_->shape().pairs;
  for (std::size_t t = 1, stride = padded(pairs.size() + 1); t < chain.length; ++t) {
    const auto matrix = chain.transitions.subspan((t - 1) * transitions.size());
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      const std::size_t at = pairs[p].first * chain.stride + pairs[p].second;
      scores[t * stride + p] += matrix[at] - transitions[at];
    }
  }
}

SparseChainSolver<float>& ContextScorer::score(const Observations& observations,
                                               std::size_t sequence, const Observations& segments) {
  const BasicChain<float> chain = scorers_[0].score(observations, sequence);
  scores_ = {chain.states};
  if (chain.length > 0) {
    const std::span<float> states = scorers_[0].states();
    condition_.restrict_successors(AllowedTransitions::boundary, states.data());
    condition_.restrict_ends(&states[(chain.length - 1) * chain.stride]);
  }
  for (std::size_t k = 1; k < scorers_.size(); ++k) {
    const ContextTable kind = contexts_->tables()[k].kind;
    scores_.push_back(kind == ContextTable::segments
                          ? scorers_[k].score(segments, 0).states
                          : scorers_[k].score(observations, sequence).states);
    if (kind == ContextTable::pairs && has_edges_) add_edge_scores(chain, scorers_[k].states());
  }
  solver_.load(chain.length, scores_);
  return solver_;
}

}  // namespace sepset
