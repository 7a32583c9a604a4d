#pragma once

#include <span>

#include "local/open_graph.hpp"
#include "sepset/inference/loopy_bp.hpp"

// What is done with messages outside the kernels.
namespace sepset::local {

// Rows of zeros. A factor of fewer than two variables has an empty one.
[[nodiscard]] BpMessages message_rows(const FactorGraph& graph);

// The part of a factor's row that comes from v.
auto message_from(const FactorGraph& graph, auto& messages, std::size_t factor, Variable v) {
  std::size_t start = 0;
  for (auto u = graph.factor(factor).scope.begin(); *u != v; ++u) start += graph.num_states(*u);
  return messages[factor].subspan(start, graph.num_states(v));
}

// From the original graph's terms to the open graph's, which throws if they do not fit, and back.
[[nodiscard]] BpMessages open_messages(const OpenGraph& open, const BpMessages& original);
[[nodiscard]] BpMessages original_messages(const OpenGraph& open, const BpMessages& messages);

// `weights` may be empty.
[[nodiscard]] Marginals factor_beliefs(const FactorGraph& graph, const BpMessages& messages,
                                       const Marginals& variables, std::span<const double> weights);

// Gives each variable its best state, given those of the variables before it and the max-product
// messages of the rest. On a forest that is a best assignment, however many ties there are.
[[nodiscard]] Assignment decode(const FactorGraph& graph, const BpMessages& messages);

}  // namespace sepset::local
