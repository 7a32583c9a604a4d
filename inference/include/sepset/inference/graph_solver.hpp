#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "sepset/inference/graph_structure.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

enum class GraphMethod {
  exact,            // Two passes on a forest, and otherwise the junction tree.
  bethe,            // Loopy belief propagation. It is exact on a forest, like the next.
  tree_reweighted,  // Once it has converged, log Z is an upper bound and convex.
  mean_field,       // log Z is a lower bound.
  gibbs,            // Frequencies. For log Z it gives the samples' mean score, a lower bound.
};

struct GraphSolverOptions {
  GraphMethod method = GraphMethod::exact;
  std::size_t max_iterations = 100;
  // Converged when no probability changes by more. The error of log Z is about its square.
  double tolerance = 1e-3;
  std::size_t chains = 1;    // For Gibbs sampling, like the next three.
  std::size_t sweeps = 1;    // Of each chain in one call. Each counts as a sample.
  std::size_t burn_in = 20;  // Sweeps that come first if the chains are new.
  std::uint64_t seed = 0;    // It is mixed with WarmStart::calls.
  std::stop_token stop;      // A request ends a long call with Cancelled.
};

// What one call leaves for the next on the same structure with the same method. It starts empty.
struct WarmStart {
  std::vector<float> numbers;  // Messages or beliefs. The exact methods keep none.
  // The assignment of each Gibbs chain, one after another. The caller may set them.
  std::vector<State> states;
  std::uint64_t calls = 0;
};

struct GraphSolution {
  double log_partition = 0;
  Guarantee guarantee = Guarantee::exact;
  bool converged = true;
  std::size_t iterations = 0;
};

// Solves one graph after another, for learning and tagging. Use one solver per thread. Scalar is
// float or double.
//
// A potential is finite or -inf; NaN and +inf are errors. To clamp a variable, put -inf in the rest
// of its row. Both calls throw Impossible if they find that Z is 0.
template <class Scalar>
class GraphSolver {
 public:
  GraphSolver();
  GraphSolver(GraphSolver&&) noexcept;
  GraphSolver& operator=(GraphSolver&&) noexcept;
  ~GraphSolver();

  // Unless `out` is empty it is as long as the potentials, and gets the gradient of log Z: each
  // variable's marginals, for each table the sum of its factors' marginals, and 0 elsewhere.
  GraphSolution marginals(const GraphStructure& structure, std::span<const Scalar> potentials,
                          std::span<Scalar> out, const GraphSolverOptions& options = {},
                          WarmStart* warm = nullptr);

  // Writes the best assignment, and gives its score in place of log Z. With any method but `exact`,
  // a graph with cycles gets the best that max-product finds.
  GraphSolution best(const GraphStructure& structure, std::span<const Scalar> potentials,
                     std::span<State> assignment, const GraphSolverOptions& options = {});

 private:
  struct Engines;
  std::unique_ptr<Engines> engines_;
};

}  // namespace sepset
