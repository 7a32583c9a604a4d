#include "sepset/graph/evidence.hpp"

#include <fmt/core.h>

#include "sepset/graph/support/error.hpp"

namespace sepset {

FactorGraph with_evidence(FactorGraph graph, const Evidence& evidence) {
  for (const auto& [variable, state] : evidence.observations) {
    if (variable >= graph.num_variables()) {
      throw Error(fmt::format("the evidence names variable {}, but there are only {} variables.",
                              variable, graph.num_variables()));
    }
    std::vector<double> indicator(graph.num_states(variable), forbidden);
    if (state >= indicator.size()) {
      throw Error(fmt::format("the evidence gives variable {} state {}, but it has only {} states.",
                              variable, state, indicator.size()));
    }
    indicator[state] = 0;
    graph.add_factor({variable}, indicator);
  }
  for (const auto& [variable, log_likelihoods] : evidence.likelihoods) {
    graph.add_factor({variable}, log_likelihoods);
  }
  return graph;
}

}  // namespace sepset
