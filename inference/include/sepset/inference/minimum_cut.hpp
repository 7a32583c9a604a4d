#pragma once

#include <array>
#include <memory>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/grid.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/grid_results.hpp"

// The exact best labelling with two labels, where the costs of every edge are submodular:
//
//   cost(0, 0) + cost(1, 1) <= cost(0, 1) + cost(1, 0)
//
// Costs are doubles of any size, and +inf forbids. In a tie a variable gets label 0. A cut has no
// answer until it ends, so it throws OutOfTime if the time limit passes.
namespace sepset {

// Thrown, before anything is solved, for an energy that the method cannot take.
class NoGraphCut : public Error {
 public:
  using Error::Error;
};

struct CutOptions {
  Evidence evidence;
  Budget budget;
};

// Factors may have more variables, and variables more states, if evidence and zeros remove them.
[[nodiscard]] MapResult minimum_cut(const FactorGraph& graph, const CutOptions& options = {});
[[nodiscard]] GridLabelling minimum_cut(const Grid& grid, const Budget& budget = {});

// A minimum cut that keeps its flow, so that solving again after a few changes takes little time.
// It copies what it needs. The time limit applies to each call of solve().
class CutSolver {
 public:
  explicit CutSolver(const Grid& grid, const Budget& budget = {});
  explicit CutSolver(const FactorGraph& graph, const Budget& budget = {});  // Costs are -log.
  CutSolver(CutSolver&&) noexcept;
  CutSolver& operator=(CutSolver&&) noexcept;
  ~CutSolver();

  // Replace the unary costs of one variable or pixel, or of all.
  void set_costs(Variable variable, double cost_of_0, double cost_of_1);
  void set_costs(const UnaryCosts& unary);

  // Adds finite costs[label of p][label of q] to an edge, which must stay submodular.
  void add_pair_costs(Variable p, Variable q, const std::array<std::array<double, 2>, 2>& costs);

  // Throws Impossible if every labelling is forbidden; the costs can then be changed again.
  const Assignment& solve();

  class Engine;

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace sepset
