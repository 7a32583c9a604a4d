#pragma once

// Belief propagation as the textbooks write it, sharing no code with the engine.

#include <algorithm>
#include <cmath>
#include <vector>

#include "sepset/inference/results.hpp"

namespace sepset::test {

inline double log_add(double a, double b) {
  return a == forbidden ? b : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// The messages from a factor to each of its variables, given those that they send it.
inline Ragged<double> plain_messages(const FactorGraph::Factor& factor,
                                     const Ragged<double>& incoming) {
  Ragged<double> outgoing = incoming;
  std::ranges::fill(outgoing.values(), forbidden);
  std::vector<std::size_t> states(factor.scope.size());
  for (std::size_t entry = 0; entry < factor.log_potentials.size(); ++entry) {
    double score = factor.log_potentials[entry];
    for (std::size_t k = states.size(), rest = entry; k-- > 0; rest /= incoming[k].size()) {
      states[k] = rest % incoming[k].size();
      score += incoming[k][states[k]];
    }
    for (std::size_t k = 0; k < states.size(); ++k) {
      double& sum = outgoing[k][states[k]];
      sum = log_add(sum, score - incoming[k][states[k]]);
    }
  }
  return outgoing;
}

// For a graph without zeros. Two rounds are not counted: the first, in which only factors of one
// free variable speak, and the last, which gives the beliefs.
inline Marginals plain_bp(const FactorGraph& graph, std::size_t iterations) {
  Marginals beliefs = variable_rows(graph);
  std::vector<Ragged<double>> messages(graph.num_factors());
  for (std::size_t f = 0; f < messages.size(); ++f) {
    for (const Variable v : graph.factor(f).scope) messages[f].add_row(graph.num_states(v));
  }
  const auto is_free = [&](Variable v) { return graph.num_states(v) > 1; };
  for (std::size_t round = 0; round < iterations + 2; ++round) {
    Marginals next = variable_rows(graph);
    for (std::size_t f = 0; f < messages.size(); ++f) {
      const auto scope = graph.factor(f).scope;
      if (round == 0 && std::ranges::count_if(scope, is_free) > 1) continue;
      for (std::size_t k = 0; k < scope.size(); ++k) {
        const auto message = messages[f][k];
        std::ranges::transform(beliefs[scope[k]], message, message.begin(), std::minus());
      }
      messages[f] = plain_messages(graph.factor(f), messages[f]);
      for (std::size_t k = 0; k < scope.size(); ++k) {
        const auto message = messages[f][k];
        const double peak = std::ranges::max(message);
        for (double& value : message) value -= peak;
        std::ranges::transform(next[scope[k]], message, next[scope[k]].begin(), std::plus());
      }
    }
    beliefs = next;
  }
  for (std::size_t v = 0; v < beliefs.size(); ++v) {
    double total = forbidden;
    for (const double value : beliefs[v]) total = log_add(total, value);
    for (double& value : beliefs[v]) value = std::exp(value - total);
  }
  return beliefs;
}

// Sum_f (E[table_f] + H(b_f) - Sum_{v in f} H(b_v)) + Sum_v H(b_v).
inline double bethe_log_partition(const FactorGraph& graph, const MarginalsResult& beliefs) {
  const auto entropy = [](std::span<const double> row) {
    double sum = 0;
    for (const double p : row) sum -= p > 0 ? p * std::log(p) : 0;
    return sum;
  };
  double value = entropy(beliefs.variables.values());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    for (std::size_t k = 0; k < table.size(); ++k) {
      if (beliefs.factors[f][k] > 0) value += beliefs.factors[f][k] * table[k];
    }
    value += entropy(beliefs.factors[f]);
    for (const Variable v : scope) value -= entropy(beliefs.variables[v]);
  }
  return value;
}

}  // namespace sepset::test
