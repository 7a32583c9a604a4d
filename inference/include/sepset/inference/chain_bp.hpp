#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sepset/graph/chain.hpp"
#include "sepset/inference/chain_solver.hpp"
#include "sepset/inference/results.hpp"

// Exact belief propagation on a chain (Rabiner, 1989). All but log_partition() throw Impossible if
// no path is allowed.
namespace sepset {

struct ChainBpOptions {
  bool pair_marginals = false;  // They take length * labels^2 numbers.
};

struct ChainBpResult {
  double log_partition = 0;
  double entropy = 0;
  std::vector<double> marginals;          // p(y_t = j), as [t][j].
  std::vector<double> pair_marginals;     // p(y_t = i, y_t+1 = j), as [t][i][j].
  std::vector<double> transition_counts;  // The pair marginals summed over t, as [i][j].
  Guarantee guarantee = Guarantee::exact;
  bool converged = true;
};

[[nodiscard]] ChainBpResult chain_bp(const Chain& chain, const ChainBpOptions& options = {});
[[nodiscard]] double log_partition(const Chain& chain);

// The mean of `feature.log_score(y)` over the paths y of `chain`. A feature that adds up along the
// path is itself a chain, with its values in the place of scores.
[[nodiscard]] double expectation(const Chain& chain, const Chain& feature);

[[nodiscard]] MapResult viterbi(const Chain& chain);
[[nodiscard]] std::vector<ScoredPath> best_paths(const Chain& chain, std::size_t count);

// Of the paths that are possible, the one with the most labels right on average.
[[nodiscard]] Path posterior_decode(const Chain& chain);

[[nodiscard]] double path_log_probability(const Chain& chain, std::span<const Label> path);
// The probability that the labels from position `first` on are these.
[[nodiscard]] double span_probability(const Chain& chain, std::size_t first,
                                      std::span<const Label> labels);

// Independent, exact draws.
[[nodiscard]] std::vector<Path> sample_paths(const Chain& chain, std::size_t count,
                                             std::uint64_t seed);

// The same engine on a factor graph. They throw unless as_chain(graph) succeeds.
[[nodiscard]] MarginalsResult chain_bp(const FactorGraph& graph);
[[nodiscard]] MapResult viterbi(const FactorGraph& graph);

}  // namespace sepset
