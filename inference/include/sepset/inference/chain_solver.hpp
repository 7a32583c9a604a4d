#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sepset/graph/chain.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

struct ScoredPath {
  Path labels;
  double log_score = 0;
  double probability = 0;
};

template <class Scalar>
struct Trellis;

// Exact belief propagation on one chain after another, without allocating for each. Messages are
// computed when a query first needs them, and then kept until the next load().
//
// Every query but log_partition() throws Impossible if no path is allowed. Use one solver per
// thread. For a single chain, the functions of chain_bp.hpp are simpler.
template <class Scalar>
class ChainSolver {
 public:
  ChainSolver();
  ChainSolver(ChainSolver&&) noexcept;
  ChainSolver& operator=(ChainSolver&&) noexcept;
  ~ChainSolver();

  // Copies the scores, and throws if one is NaN or +inf. Transitions that equal those of the
  // previous chain are not prepared again.
  void load(const BasicChain<Scalar>& chain);

  // The chain as loaded: start, end and allowed labels are folded into its state scores.
  [[nodiscard]] BasicChain<Scalar> chain() const;
  // The size of a row of marginals. The entries after the last label are set to 0.
  [[nodiscard]] std::size_t stride() const;

  [[nodiscard]] double log_partition();

  // p(y_t = j), as [t][j].
  void state_marginals(std::span<Scalar> out);
  // p(y_t = i, y_t+1 = j), as [t][i][j].
  void pair_marginals(std::span<Scalar> out);
  // The same, summed over t, as [i][j].
  void summed_pair_marginals(std::span<Scalar> out);

  // p(y_t = j) for each j, unpadded.
  void label_probabilities(std::size_t t, std::span<double> out);
  // p(y_t+1 = j | y_t = from) for each j, unpadded; all 0 if nothing can follow.
  void successor_probabilities(std::size_t t, Label from, std::span<double> out);
  // log p(y_t = j), were the chain to end at t. It is right even where the probability underflows.
  void log_filtered(std::size_t t, std::span<double> out);
  // The log of the sum over the paths from label j at t to the end, less a constant. Where
  // the state scores at t are far apart, the lowest entries may underflow to -inf.
  void log_backward(std::size_t t, std::span<double> out);
  // The best score of a path up to label j at t, less a constant.
  void best_scores(std::size_t t, std::span<double> out);
  // The probability that the labels from position `first` on are these.
  [[nodiscard]] double span_probability(std::size_t first, std::span<const Label> labels);

  // Writes the best path. Ties go to the lowest label, from the last position backwards.
  void viterbi(std::span<Label> path);
  // The `count` best paths, best first; fewer if there are no more.
  [[nodiscard]] std::vector<ScoredPath> best_paths(std::size_t count);

  // Solves several chains that share one transition matrix. With a hundred labels or more that is
  // several times faster than one by one. `chains` holds them end to end, without start or end
  // scores; `starts` has the first position of each, and then the total.
  //
  // Returns the sum of their log Z. Unless the outputs are empty, writes all state marginals and
  // the pair marginals summed over all chains. No chain is loaded afterwards.
  double solve_batch(const BasicChain<Scalar>& chains, std::span<const std::size_t> starts,
                     std::span<Scalar> states, std::span<Scalar> summed_pairs);

 private:
  double solve_one_by_one(const BasicChain<Scalar>& chains, std::span<const std::size_t> starts,
                          std::span<Scalar> states, std::span<Scalar> summed_pairs);
  void require_beliefs();
  void require_best_scores();
  void require_rows(std::size_t size, std::size_t rows) const;
  void require_position(std::size_t t, std::size_t size) const;

  std::unique_ptr<Trellis<Scalar>> trellis_;
};

}  // namespace sepset
