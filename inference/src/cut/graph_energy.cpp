#include "cut/graph_energy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/inference/minimum_cut.hpp"

namespace sepset::cut {

GraphEnergy::GraphEnergy(const FactorGraph& graph, const Evidence& evidence)
    : topology_(graph.num_variables(), read_pairs(graph)) {
  read_unary(graph, evidence);
}

void GraphEnergy::read_unary(const FactorGraph& graph, const Evidence& evidence) {
  check_evidence(graph, evidence);
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    std::ranges::fill(unary_.add_row(graph.num_states(v)), 0);
    num_labels_ = std::max(num_labels_, graph.num_states(v));
  }
  const auto add = [&](Variable v, std::span<const double> log_potentials) {
    for (State s = 0; s < log_potentials.size(); ++s) unary_[v][s] -= log_potentials[s];
  };
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, log_potentials] = graph.factor(f);
    if (scope.size() == 1) add(scope[0], log_potentials);
    if (scope.empty() && log_potentials[0] == forbidden) throw Impossible();
  }
  for (const auto& [v, log_likelihoods] : evidence.likelihoods) add(v, log_likelihoods);
  for (const auto& [v, seen] : evidence.observations) {
    for (State s = 0; s < unary_[v].size(); ++s) unary_[v][s] += s == seen ? 0 : unlimited;
  }
}

std::vector<Adjacency::Edge> GraphEnergy::read_pairs(const FactorGraph& graph) {
  std::vector<std::pair<Adjacency::Edge, std::size_t>> factors;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto scope = graph.factor(f).scope;
    if (scope.size() == 2) factors.emplace_back(std::minmax(scope[0], scope[1]), f);
    if (scope.size() <= 2) continue;
    throw NoGraphCut(fmt::format(
        "factor {} has {} variables, but graph cuts take at most 2. The method search takes any.",
        f, scope.size()));
  }
  std::ranges::sort(factors);

  std::vector<Adjacency::Edge> edges;
  const double* last_checked = nullptr;
  for (const auto& [edge, f] : factors) {
    const auto [scope, values] = graph.factor(f);
    if (std::exchange(last_checked, values.data()) != values.data()) {
      forbids_pairs_ |= std::ranges::count(values, forbidden) > 0;
    }
    const auto rows = static_cast<State>(graph.num_states(edge.first));
    const auto columns = static_cast<State>(graph.num_states(edge.second));
    const Table table =
        scope[0] < scope[1] ? Table{values.data(), columns, 1} : Table{values.data(), 1, rows};
    if (edges.empty() || edges.back() != edge) {
      edges.push_back(edge);
      tables_.push_back(table);
      continue;
    }
    std::vector<double> sum;
    for (State a = 0; a < rows; ++a) {
      for (State b = 0; b < columns; ++b) {
        sum.push_back(
            values[std::size_t{a} * table.lower_step + std::size_t{b} * table.upper_step] -
            pair(std::ssize(tables_) - 1, a, b));
      }
    }
    tables_.back() = {sums_.emplace_back(std::move(sum)).data(), columns, 1};
  }
  return edges;
}

}  // namespace sepset::cut
