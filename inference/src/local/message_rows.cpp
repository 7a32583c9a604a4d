#include "local/message_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "local/factor_scores.hpp"
#include "local/forests.hpp"
#include "sepset/graph/incidence.hpp"

namespace sepset::local {
namespace {

std::size_t row_length(const FactorGraph& graph, std::size_t factor) {
  const std::span<const Variable> scope = graph.factor(factor).scope;
  std::size_t length = 0;
  for (const Variable v : scope) length += graph.num_states(v);
  return scope.size() > 1 ? length : 0;
}

// Calls visit(number of the open graph, the same number of the original).
void pair_up(const OpenGraph& open, auto& messages, auto& original, auto visit) {
  for (std::size_t f = 0; f < original.size(); ++f) {
    if (messages[f].empty()) continue;
    for (const Variable v : open.graph().factor(f).scope) {
      const auto part = message_from(open.graph(), messages, f, v);
      const auto whole = message_from(open.original(), original, f, v);
      for (State s = 0; s < part.size(); ++s) visit(part[s], whole[open.original_state(v, s)]);
    }
  }
}

void check_warm_start(const FactorGraph& graph, const BpMessages& messages) {
  if (messages.size() != graph.num_factors()) {
    throw Error(fmt::format("the warm start has messages for {} factors, but the graph has {}.",
                            messages.size(), graph.num_factors()));
  }
  for (std::size_t f = 0; f < messages.size(); ++f) {
    if (messages[f].size() == row_length(graph, f)) continue;
    throw Error(fmt::format("the warm start has {} numbers for factor {}, which needs {}.",
                            messages[f].size(), f, row_length(graph, f)));
  }
  for (const double value : messages.values()) {
    if (std::isfinite(value)) continue;
    throw Error(fmt::format("the warm start holds {}, but a log message must be finite.", value));
  }
}

}  // namespace

BpMessages message_rows(const FactorGraph& graph) {
  BpMessages messages;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) messages.add_row(row_length(graph, f));
  return messages;
}

BpMessages open_messages(const OpenGraph& open, const BpMessages& original) {
  check_warm_start(open.original(), original);
  BpMessages messages = message_rows(open.graph());
  pair_up(open, messages, original, [](double& part, double whole) { part = whole; });
  return messages;
}

BpMessages original_messages(const OpenGraph& open, const BpMessages& messages) {
  BpMessages original = message_rows(open.original());
  pair_up(open, messages, original, [](double part, double& whole) { whole = part; });
  return original;
}

Marginals factor_beliefs(const FactorGraph& graph, const BpMessages& messages,
                         const Marginals& variables, std::span<const double> weights) {
  Marginals beliefs = factor_rows(graph);
  FactorScores scores(graph);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const std::span<const Variable> scope = graph.factor(f).scope;
    if (scope.size() == 1) {
      std::ranges::copy(variables[scope[0]], beliefs[f].begin());
      continue;
    }
    scores.reset(f, weights.empty() ? 1 : weights[f]);
    for (const Variable v : scope) scores.add(v, message_from(graph, messages, f, v));
    scores.to_probabilities(beliefs[f]);
  }
  return beliefs;
}

Assignment decode(const FactorGraph& graph, const BpMessages& messages) {
  constexpr State undecided = std::numeric_limits<State>::max();
  Assignment assignment(graph.num_variables(), undecided);
  const Ragged<std::uint32_t> factors = factors_of_variables(graph);
  FactorScores scores(graph);
  std::vector<double> indicator;
  const auto best_scores = [&](std::uint32_t f, Variable v) {
    scores.reset(f);
    for (const Variable u : graph.factor(f).scope) {
      if (assignment[u] != undecided) {
        indicator.assign(graph.num_states(u), forbidden);
        indicator[assignment[u]] = 0;
        scores.add(u, indicator);
      } else if (u != v) {
        scores.add(u, message_from(graph, messages, f, u));
      }
    }
    return scores.project(v, Semiring::max_product);
  };
  std::vector<double> totals;
  for (const Variable v : breadth_first_order(graph)) {
    totals.assign(graph.num_states(v), 0);
    for (const std::uint32_t f : factors[v]) {
      std::ranges::transform(totals, best_scores(f, v), totals.begin(), std::plus());
    }
    assignment[v] = static_cast<State>(std::ranges::max_element(totals) - totals.begin());
  }
  return assignment;
}

}  // namespace sepset::local
