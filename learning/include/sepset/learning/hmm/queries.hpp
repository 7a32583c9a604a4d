#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "sepset/graph/support/memory.hpp"
#include "sepset/learning/hmm/parameters.hpp"

// What a hidden Markov model says of sequences (Rabiner, 1989). Known states are part of the
// observation, and missing values are summed out. All but log_likelihoods() throw Impossible,
// naming the sequence, if one has probability 0.
namespace sepset {

struct HmmRunOptions {
  std::size_t threads = 0;  // 0: one per core.
  std::stop_token stop;
};

struct HmmPaths {
  Path states;                            // [position]
  std::vector<double> log_probabilities;  // [sequence]: log p(x, states)
};

struct HmmPosteriors {
  Buffer<double> probabilities;         // [position][state]
  std::vector<double> log_likelihoods;  // [sequence]
};

[[nodiscard]] std::vector<double> log_likelihoods(const HmmParameters& hmm,
                                                  const HmmObservations& observations,
                                                  const HmmRunOptions& options = {});
[[nodiscard]] HmmPaths viterbi(const HmmParameters& hmm, const HmmObservations& observations,
                               const HmmRunOptions& options = {});
[[nodiscard]] HmmPosteriors posteriors(const HmmParameters& hmm,
                                       const HmmObservations& observations,
                                       const HmmRunOptions& options = {});
// Of the paths that are possible, the one with the most states right on average.
[[nodiscard]] Path posterior_decode(const HmmParameters& hmm, const HmmObservations& observations,
                                    const HmmRunOptions& options = {});

// One sequence as a chain whose log Z is its log-likelihood. to_factor_graph() takes its view.
[[nodiscard]] ChainScores unroll(const HmmParameters& hmm, const HmmObservations& observations,
                                 std::size_t sequence);

}  // namespace sepset
