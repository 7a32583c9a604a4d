#pragma once

#include <algorithm>
#include <optional>

#include "sepset/inference/exact.hpp"
#include "sepset/inference/graph_solver.hpp"

// Hands a structure and its potentials to the engines that take any FactorGraph.
namespace sepset::reusable {

// One call of GraphSolver::marginals. `out` is empty or all 0.
template <class T>
struct Job {
  const GraphStructure& structure;
  std::span<const T> potentials;
  std::span<T> out;
  const GraphSolverOptions& options;
  WarmStart* warm;
};

// The threads belong to the caller, who solves many graphs side by side.
inline Budget budget_of(const GraphSolverOptions& options) {
  return {.threads = 1, .stop = options.stop};
}

// Bethe's or the tree-reweighted approximation, whichever the options name.
template <class T>
GraphSolution propagate_beliefs(const Job<T>& job);
template <class T>
GraphSolution fit_mean_field(const Job<T>& job);
template <class T>
GraphSolution sample(const Job<T>& job);

template <class T>
MapResult max_product(const GraphStructure& structure, std::span<const T> potentials,
                      const GraphSolverOptions& options);

// The junction tree of the latest structure, whose plan serves again if the next is the same.
template <class T>
class JunctionTrees {
 public:
  GraphSolution marginals(const Job<T>& job);
  MapResult best(const GraphStructure& structure, std::span<const T> potentials,
                 const GraphSolverOptions& options);

 private:
  JunctionTree& load(const GraphStructure& structure, std::span<const T> potentials,
                     const GraphSolverOptions& options);

  std::optional<GraphStructure> structure_;
  std::stop_token stop_;
  FactorGraph graph_;
  std::optional<JunctionTree> tree_;
};

// Writes the variables' rows of `out`.
template <class T>
void write_rows(const Marginals& variables, std::size_t stride, std::span<T> out) {
  for (std::size_t v = 0; v < variables.size(); ++v)
    std::ranges::copy(variables[v], &out[v * stride]);
}

}  // namespace sepset::reusable
