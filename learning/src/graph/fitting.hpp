#pragma once

#include "graph/graph_problem.hpp"

// Which optimiser a loss gets, where it starts, and when it is run again.
namespace sepset::crf {

// The options that the loss runs with. Throws if the algorithm does not suit it.
[[nodiscard]] FitOptions suited(const GraphTrainingOptions& training, FitOptions options);

// One run of training. `adapted` is the problem, or one that wraps it.
struct Fitting {
  const CompiledGraphs& graphs;
  GraphProblem& problem;
  const Problem& adapted;
  GraphLoss loss;  // If automatic, run() changes it to the surrogate that prediction should use.

  // The options must be suited().
  FitResult run(FitOptions options, std::span<const double> start);

 private:
  [[nodiscard]] FitResult run_once(const FitOptions& options, std::span<const double> start) const;
  [[nodiscard]] FitResult run_in_rounds(const FitOptions& options,
                                        std::span<const double> start) const;
  FitResult run_surrogates(const FitOptions& options, std::span<const double> start);
};

}  // namespace sepset::crf
