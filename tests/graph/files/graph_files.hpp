#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "sepset/graph/files/graph_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {

inline NamedGraph graph_from(std::string_view name, std::string_view text) {
  TemporaryFolder folder;
  return read_graph(folder.write(name, text));
}

// The weight of every assignment, with the last variable running fastest.
inline std::vector<double> joint_weights(const FactorGraph& graph) {
  std::vector<double> weights;
  Assignment states(graph.num_variables());
  while (true) {
    weights.push_back(std::exp(graph.log_score(states)));
    auto v = static_cast<Variable>(states.size());
    while (v > 0 && ++states[v - 1] == graph.num_states(v - 1)) states[--v] = 0;
    if (v == 0) return weights;
  }
}

inline bool has_weights(const NamedGraph& named, const std::vector<double>& weights) {
  return max_abs_difference(joint_weights(named.graph), weights) < 1e-12;
}

// Whether `copy` has the same variables, and starts with the same factors, bit for bit.
inline bool extends(const FactorGraph& copy, const FactorGraph& graph) {
  bool same =
      copy.num_variables() == graph.num_variables() && copy.num_factors() >= graph.num_factors();
  for (Variable v = 0; same && v < graph.num_variables(); ++v) {
    same = copy.num_states(v) == graph.num_states(v);
  }
  for (std::size_t f = 0; same && f < graph.num_factors(); ++f) {
    same = std::ranges::equal(copy.factor(f).scope, graph.factor(f).scope) &&
           std::ranges::equal(copy.factor(f).log_potentials, graph.factor(f).log_potentials);
  }
  return same;
}

// A file's text, and a part of the error that it must get.
struct BadFile {
  std::string text;
  std::string message;
};

inline void check_errors(std::string_view name, const std::vector<BadFile>& files) {
  for (const BadFile& file : files) {
    CAPTURE(file.text);
    CHECK_THROWS_WITH(graph_from(name, file.text), Says(file.message));
  }
}

}  // namespace sepset::test
