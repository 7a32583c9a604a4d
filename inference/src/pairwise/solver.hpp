#pragma once

#include <optional>

#include "pairwise/kernels.hpp"
#include "sepset/inference/graph_solver.hpp"

namespace sepset::pairwise {

// Belief propagation by the sweeps of a Plan. T is float or double.
template <class T>
class Solver {
 public:
  // Keeps references to both. Throws if a potential is NaN or +inf.
  void load(const Plan& plan, std::span<const T> potentials);

  // Sum-product, as GraphSolver::marginals. `warm` holds the messages of the last forward sweep.
  GraphSolution marginals(std::span<T> out, const GraphSolverOptions& options,
                          std::vector<float>* warm);
  // Max-product, as GraphSolver::best. Around cycles the score may be -inf though Z is not 0.
  GraphSolution best(const GraphStructure& structure, std::span<State> assignment,
                     const GraphSolverOptions& options);

 private:
  // Each gives nothing if scaled probabilities came near underflow.
  std::optional<GraphSolution> sum_product(std::span<T> out, const GraphSolverOptions& options,
                                           const std::vector<float>* warm);
  std::optional<GraphSolution> pass_twice(T* beliefs);
  std::optional<GraphSolution> iterate(T* beliefs, const GraphSolverOptions& options);
  bool add_table_marginals(std::span<T> out);

  void enter(Arithmetic arithmetic);
  SweepResult sweep(const SweepRequest<T>& request);
  void start_messages(const std::vector<float>* warm);
  void keep_messages(std::vector<float>& warm) const;
  T* own_beliefs();

  const Kernels<T>* kernels_ = &kernels<T>();
  Workspace<T> work_;
  Arithmetic arithmetic_ = Arithmetic::scaled;
  Buffer<T> beliefs_;
  Buffer<T> scratch_;
  Assignment candidate_;
};

}  // namespace sepset::pairwise
