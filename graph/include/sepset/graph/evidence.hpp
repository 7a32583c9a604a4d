#pragma once

#include <vector>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

// What is known about some variables.
struct Evidence {
  struct Observation {
    Variable variable;
    State state;
  };
  // Soft evidence: log p(what was seen | state), for each state.
  struct Likelihood {
    Variable variable;
    std::vector<double> log_likelihoods;
  };

  std::vector<Observation> observations;
  std::vector<Likelihood> likelihoods;
};

// Throws unless the evidence fits the graph.
void check_evidence(const FactorGraph& graph, const Evidence& evidence);
// Throws unless these are distinct variables of the graph.
void check_query(const FactorGraph& graph, const std::vector<Variable>& query);

// The graph with one more factor for each piece of evidence. Its log Z includes the evidence, and
// its marginals are the posteriors.
[[nodiscard]] FactorGraph with_evidence(FactorGraph graph, const Evidence& evidence);

}  // namespace sepset
