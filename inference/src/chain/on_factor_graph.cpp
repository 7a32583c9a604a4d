#include <algorithm>

#include "sepset/inference/chain_bp.hpp"

namespace sepset {
namespace {

ChainEmbedding embed(const FactorGraph& graph) {
  auto embedding = as_chain(graph);
  if (!embedding) throw Error("the graph is not a chain: it is empty, branches or has a cycle.");
  return std::move(*embedding);
}

}  // namespace

MarginalsResult chain_bp(const FactorGraph& graph) {
  const ChainEmbedding embedding = embed(graph);
  const ChainBpResult chain = chain_bp(embedding.scores.view(), {.pair_marginals = true});

  MarginalsResult result{.log_partition = chain.log_partition};
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    const double* const row =
        &chain.marginals[embedding.positions[v] * embedding.scores.num_labels];
    result.variables.add_row(std::span(row, graph.num_states(v)));
  }
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    const auto marginal = result.factors.add_row(table.size(), 1.0);
    if (scope.size() == 1) std::ranges::copy(result.variables[scope[0]], marginal.begin());
    if (scope.size() != 2) continue;
    for (std::size_t k = 0; k < table.size(); ++k) {
      marginal[k] = chain.pair_marginals[embedding.transition_index(graph, f, k)];
    }
  }
  return result;
}

MapResult viterbi(const FactorGraph& graph) {
  const ChainEmbedding embedding = embed(graph);
  const MapResult chain = viterbi(embedding.scores.view());
  MapResult result{.log_score = chain.log_score};
  for (const std::size_t t : embedding.positions) result.assignment.push_back(chain.assignment[t]);
  return result;
}

}  // namespace sepset
