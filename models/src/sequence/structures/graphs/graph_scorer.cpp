#include "structures/graphs/graph_scorer.hpp"

#include <algorithm>

#include "sepset/graph/support/simd.hpp"
#include "tagging/chain_answers.hpp"

namespace sepset {
namespace {

void add_row(const ChainWeights& weights, std::size_t row, float value, float* scores) {
  for (std::size_t k = weights.starts[row]; k < weights.starts[row + 1]; ++k)
    scores[weights.labels[k]] += value * weights.values[k];
}

AllowedTransitions both(const AllowedTransitions& some, const AllowedTransitions& others,
                        std::size_t labels) {
  if (some.allows_all()) return others;
  return {labels,
          [&](Label from, Label to) { return some.allows(from, to) && others.allows(from, to); }};
}

}  // namespace

GraphScorer::GraphScorer(const GraphRules& rules, const SequenceModel& model,
                         const TagOptions& options)
    : model_(&model),
      design_(rules.design(model)),
      stride_(padded(std::max(model.labels().size(), model.second_labels().size()))) {
  const auto add_layer = [&](const StringTable& labels, SpanScheme scheme) {
    AllowedTransitions allowed;
    if (rules.has_chains) allowed = well_formed_transitions(labels, scheme, options);
    if (layers_.empty()) allowed = both(model.allowed(), allowed, labels.size());
    ChainScorer scorer(weights_of(model, layers_.size()));
    scorer.restrict(allowed);
    layers_.push_back({std::move(scorer), std::move(allowed)});
  };
  add_layer(model.labels(), model.scheme());
  if (model.has_second_labels()) add_layer(model.second_labels(), model.second_scheme());

  for (const GraphDesign::Table& table : design_.tables()) {
    const ChainWeights& set = weights_of(model, table.set);
    std::vector<float>& scores = tables_.emplace_back(table.num_rows(set) * stride_);
    for (Label from = 0; from < table.num_rows(set); ++from)
      add_row(set, table.row(set, from), 1, &scores[from * stride_]);
    if (table.is_transitions)
      layers_[table.to].allowed.restrict_matrices(std::span(scores), stride_);
  }
}

bool GraphScorer::is_shared(std::size_t index) const {
  const GraphDesign::Table& table = design_.tables()[index];
  return table.is_transitions && !design_.has_edge_attributes(table);
}

BasicChain<float> GraphScorer::chain(const Observations& observations, std::size_t sequence,
                                     std::size_t layer, const float* messages) {
  auto& [scorer, allowed] = layers_[layer];
  const BasicChain<float> scored = scorer.score(observations, sequence);
  if (scored.length == 0) return scored;
  float* const states = scorer.states().data();
  allowed.restrict_successors(AllowedTransitions::boundary, states);
  allowed.restrict_ends(states + (scored.length - 1) * scored.stride);
  for (std::size_t t = 0; messages != nullptr && t < scored.length; ++t) {
    for (std::size_t j = 0; j < scored.num_labels; ++j)
      states[t * scored.stride + j] += messages[t * stride_ + j];
  }
  return scored;
}

void GraphScorer::add_edge_attributes(const Observations& observations, const TextGraph::Link& link,
                                      float* table) const {
  const ChainWeights& set = weights_of(*model_, design_.tables()[link.table].set);
  observations.edges.for_each(link.token, [&](std::size_t attribute, float value) {
    for (Label from = 0; from < set.num_labels; ++from)
      add_row(set, set.edge_row(attribute, from), value, table + from * stride_);
  });
}

GraphShape GraphScorer::score(const Observations& observations, const TextGraph& graph,
                              Buffer<float>& potentials) {
  GraphShape shape{.stride = stride_};
  const std::size_t states = layers_.size() * graph.num_tokens * stride_;
  std::size_t most = states;
  for (const std::vector<float>& scores : tables_) most += scores.size();
  for (const TextGraph::Link& link : graph.links)
    most += is_shared(link.table) ? 0 : tables_[link.table].size();
  // The marginals and the solver take as much again.
  if (most > potentials.capacity())
    require_memory(3.0 * sizeof(float) * static_cast<double>(most), "the scores of a graph");
  potentials.clear();
  potentials.reserve(most);
  potentials.assign(states, 0);
  for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
    for (const std::size_t sequence : graph.sequences) {
      const BasicChain<float> scored = chain(observations, sequence, layer);
      for (std::size_t t = 0; t < scored.length; ++t) {
        std::copy_n(&scored.states[t * scored.stride], scored.num_labels,
                    &potentials[shape.num_states.size() * stride_]);
        shape.num_states.push_back(static_cast<State>(scored.num_labels));
      }
    }
  }

  std::vector<std::size_t> offsets(tables_.size(), 0);  // Of each table's latest copy.
  for (const TextGraph::Link& link : graph.links) {
    const GraphDesign::Table& table = design_.tables()[link.table];
    const std::vector<float>& scores = tables_[link.table];
    if (!table.from) {
      for (std::size_t j = 0; j < stride_; ++j) potentials[link.to * stride_ + j] += scores[j];
      continue;
    }
    std::size_t& offset = offsets[link.table];
    if (offset == 0 || !is_shared(link.table)) {
      offset = potentials.size();
      potentials.insert(potentials.end(), scores.begin(), scores.end());
    }
    if (design_.has_edge_attributes(table))
      add_edge_attributes(observations, link, &potentials[offset]);
    shape.add_factor({link.from, link.to}, offset);
  }
  return shape;
}

}  // namespace sepset
