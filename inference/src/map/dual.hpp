#pragma once

#include <vector>

#include "local/potentials.hpp"
#include "map/dual_kernels.hpp"
#include "sepset/inference/results.hpp"

namespace sepset::map {

// The messages of TRW-S on an open graph. Sweeps follow the order of the variables.
class Dual {
 public:
  Dual(const FactorGraph& graph, const Budget& budget);

  // Sweeps up and down, and returns an upper bound on the score.
  double iterate();
  // After an iteration. With zeros, the assignment may be forbidden.
  [[nodiscard]] Assignment decode();

 private:
  enum class Direction { up, down };

  [[nodiscard]] Buffer<double> find_shares(Direction direction) const;
  double sweep(Direction direction, DualKernels::Visit visit);

  const FactorGraph& graph_;
  ThreadPool pool_;
  local::Layout layout_;
  local::Potentials<double> potentials_;
  Buffer<std::int32_t> addresses_;
  Buffer<double> shares_up_;
  Buffer<double> shares_down_;
  Buffer<double> messages_;
  Buffer<double> states_;
  std::vector<local::Workspace<double>> workspaces_;
  bool has_swept_ = false;
};

// Scores that differ by no more than this count as equal.
[[nodiscard]] double rounding_error(double log_score);

// Marks the result as exact if its score meets its bound, and returns whether it does.
bool close_gap(MapResult& result);

}  // namespace sepset::map
