// Builds a small Markov random field, observes a variable, and infers the others.

#include <iostream>

#include "sepset/graph/evidence.hpp"
#include "sepset/inference/chain_bp.hpp"
#include "sepset/inference/enumeration.hpp"

int main() {
  using namespace sepset;

  // Three switches in a row, each of which tends to agree with the next.
  FactorGraph graph;
  const Variable a = graph.add_variable(2);
  const Variable b = graph.add_variable(2);
  const Variable c = graph.add_variable(2);
  const auto agree = graph.add_table(std::vector{1.0, 0.0, 0.0, 1.0});
  graph.add_factor({a, b}, agree);
  graph.add_factor({b, c}, agree);

  const FactorGraph posterior = with_evidence(graph, {.observations = {{a, 1}}});
  const MarginalsResult result = chain_bp(posterior);
  std::cout << "log Z = " << result.log_partition << '\n'
            << "p(c = 1 | a = 1) = " << result.variables[c][1] << " by belief propagation, "
            << enumerate_marginals(posterior).variables[c][1] << " by enumeration\n";
}
