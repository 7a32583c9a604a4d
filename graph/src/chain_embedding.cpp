#include <algorithm>
#include <cmath>

#include "sepset/graph/chain.hpp"
#include "sepset/graph/structure/network.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {
namespace {

// The variables of each path from one end to the other, or nothing if the network is not paths.
std::optional<std::vector<Variable>> path_order(const FactorGraph& graph) {
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    if (graph.factor(f).scope.size() > 2) return std::nullopt;
  }
  const Network network(graph);
  std::vector<Variable> order;
  std::vector<bool> placed(graph.num_variables());
  for (Variable end = 0; end < graph.num_variables(); ++end) {
    if (network.degree(end) > 2) return std::nullopt;
    if (network.degree(end) == 2) continue;
    for (Variable next = end; !placed[next];) {
      placed[next] = true;
      order.push_back(next);
      for (const Variable neighbour : network.neighbours(next)) {
        if (!placed[neighbour]) next = neighbour;
      }
    }
  }
  if (order.size() < graph.num_variables()) return std::nullopt;  // A cycle has no end.
  return order;
}

}  // namespace

std::size_t ChainEmbedding::transition_index(const FactorGraph& graph, std::size_t factor,
                                             std::size_t entry) const {
  const auto scope = graph.factor(factor).scope;
  std::size_t from = entry / graph.num_states(scope[1]);
  std::size_t to = entry % graph.num_states(scope[1]);
  if (positions[scope[1]] < positions[scope[0]]) std::swap(from, to);
  const std::size_t matrix = std::min(positions[scope[0]], positions[scope[1]]);
  return (matrix * scores.num_labels + from) * scores.num_labels + to;
}

std::optional<ChainEmbedding> as_chain(const FactorGraph& graph) {
  const auto order = path_order(graph);
  if (!order || order->empty()) return std::nullopt;

  const std::size_t length = order->size();
  std::size_t labels = 1;
  for (const Variable v : *order) labels = std::max(labels, graph.num_states(v));
  require_memory(static_cast<double>(sizeof(double) * (length - 1)) * std::pow(labels, 2),
                 "the chain's transitions");
  ChainEmbedding chain{std::vector<std::size_t>(length),
                       {length, labels, std::vector(length * labels, forbidden),
                        std::vector((length - 1) * labels * labels, 0.0)}};
  auto& states = chain.scores.states;
  for (std::size_t t = 0; t < length; ++t) {
    chain.positions[(*order)[t]] = t;
    std::fill_n(&states[t * labels], graph.num_states((*order)[t]), 0.0);
  }

  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    for (std::size_t j = 0; j < labels && scope.empty(); ++j) states[j] += table[0];
    for (std::size_t k = 0; k < table.size(); ++k) {
      if (scope.size() == 1) states[chain.positions[scope[0]] * labels + k] += table[k];
      if (scope.size() == 2)
        chain.scores.transitions[chain.transition_index(graph, f, k)] += table[k];
    }
  }
  return chain;
}

}  // namespace sepset
