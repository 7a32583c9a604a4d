#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sepset/inference/chain_solver.hpp"
#include "sepset/inference/state_graph.hpp"

namespace sepset {

template <class Scalar>
struct Lattice;

// Exact belief propagation on chains over a StateGraph, such as those of higher order and
// semi-Markov ones. A position takes time for each link, not for each pair of states. It is
// fastest if states with neighbouring numbers are linked to states with neighbouring numbers.
//
// Scores are finite or -inf. Every query but log_partition() throws Impossible if no path is
// allowed. Use one solver per thread.
template <class Scalar>
class SparseChainSolver {
 public:
  // The graph must outlive it.
  explicit SparseChainSolver(const StateGraph& graph);
  SparseChainSolver(SparseChainSolver&&) noexcept;
  SparseChainSolver& operator=(SparseChainSolver&&) noexcept;
  ~SparseChainSolver();

  // They are 0 at first, and are kept from one load() to the next.
  void set_link_scores(std::span<const Scalar> scores);
  // Each table has a row of padded(its size) scores for each position.
  void load(std::size_t length, std::span<const std::span<const Scalar>> tables);

  [[nodiscard]] double log_partition();
  // The probability of each entry at each position, laid out like the scores.
  void table_marginals(std::size_t table, std::span<Scalar> out);
  // How often each link is expected to be taken.
  void link_marginals(std::span<Scalar> out);
  // The probability that from position `first` on the labels are among those `allowed`, which is
  // [position][label].
  [[nodiscard]] double probability(std::size_t first, std::span<const std::uint8_t> allowed);

  // Writes the best path of states. Ties go to the lowest label, from the last position backwards.
  void viterbi(std::span<State> path);
  // The `count` best paths of states, best first; fewer if there are no more.
  [[nodiscard]] std::vector<ScoredPath> best_paths(std::size_t count);

 private:
  void require_beliefs();

  std::unique_ptr<Lattice<Scalar>> lattice_;
};

}  // namespace sepset
