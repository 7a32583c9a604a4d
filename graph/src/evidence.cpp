#include "sepset/graph/evidence.hpp"

#include <fmt/core.h>

#include "sepset/graph/support/error.hpp"

namespace sepset {

void check_evidence(const FactorGraph& graph, const Evidence& evidence) {
  const auto states_of = [&](Variable variable) {
    if (variable < graph.num_variables()) return graph.num_states(variable);
    throw Error(fmt::format("the evidence names variable {}, but there are only {} variables.",
                            variable, graph.num_variables()));
  };
  for (const auto& [variable, state] : evidence.observations) {
    if (state < states_of(variable)) continue;
    throw Error(fmt::format("the evidence gives variable {} state {}, but it has only {} states.",
                            variable, state, states_of(variable)));
  }
  for (const auto& [variable, log_likelihoods] : evidence.likelihoods) {
    if (log_likelihoods.size() != states_of(variable)) {
      throw Error(fmt::format("variable {} is given {} likelihoods, but has {} states.", variable,
                              log_likelihoods.size(), states_of(variable)));
    }
    for (const double value : log_likelihoods) {
      if (value < -forbidden) continue;
      throw Error(fmt::format("a log-likelihood of variable {} is {}, but must be finite or -inf.",
                              variable, value));
    }
  }
}

void check_query(const FactorGraph& graph, const std::vector<Variable>& query) {
  std::vector<bool> seen(graph.num_variables());
  for (const Variable v : query) {
    if (v >= seen.size()) {
      throw Error(fmt::format("the query names variable {}, but there are only {} variables.", v,
                              seen.size()));
    }
    if (seen[v]) throw Error(fmt::format("the query names variable {} twice.", v));
    seen[v] = true;
  }
}

FactorGraph with_evidence(FactorGraph graph, const Evidence& evidence) {
  check_evidence(graph, evidence);
  for (const auto& [variable, state] : evidence.observations) {
    std::vector<double> indicator(graph.num_states(variable), forbidden);
    indicator[state] = 0;
    graph.add_factor({variable}, indicator);
  }
  for (const auto& [variable, log_likelihoods] : evidence.likelihoods) {
    graph.add_factor({variable}, log_likelihoods);
  }
  return graph;
}

}  // namespace sepset
