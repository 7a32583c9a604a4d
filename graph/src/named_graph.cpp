#include "sepset/graph/named_graph.hpp"

namespace sepset {

std::string NamedGraph::name(Variable variable) const {
  return variable_names.empty() ? std::to_string(variable) : variable_names[variable];
}

std::string NamedGraph::name(Variable variable, State state) const {
  const bool named = !state_names.empty() && !state_names[variable].empty();
  return named ? state_names[variable][state] : std::to_string(state);
}

}  // namespace sepset
