#include "sepset/learning/hmm/queries.hpp"

#include <fmt/core.h>

#include "hmm/hmm_chains.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

std::span<const std::size_t> checked_starts(const HmmParameters& hmm,
                                            const HmmObservations& observations) {
  hmm.check();
  hmm.check_fits(observations);
  return observations.starts;
}

struct Query {
  Query(const HmmParameters& hmm, const HmmObservations& observations, const HmmRunOptions& options)
      : set(checked_starts(hmm, observations), hmm.num_states, options.threads, options.stop),
        parts(set.num_parts()),
        chains(hmm, observations, parts) {}

  ChainSet set;
  std::vector<EmitterPart> parts;
  HmmChains chains;
};

// Calls visit(index in the tile, index in an array of [position][state]).
void for_each_cell(const Tile& tile, std::size_t states, auto visit) {
  for (std::size_t lane = 0; lane < tile.lanes; ++lane) {
    for (std::size_t k = 0; k < tile.length[lane] * states; ++k)
      visit(k * tile.lanes + lane, tile.first[lane] * states + k);
  }
}

}  // namespace

std::vector<double> log_likelihoods(const HmmParameters& hmm, const HmmObservations& observations,
                                    const HmmRunOptions& options) {
  Query query(hmm, observations, options);
  return query.set.log_partitions(query.chains.scores());
}

HmmPaths viterbi(const HmmParameters& hmm, const HmmObservations& observations,
                 const HmmRunOptions& options) {
  Query query(hmm, observations, options);
  ChainSetPaths paths = query.set.viterbi(query.chains.scores());
  require_possible(observations, paths.log_scores);
  return {std::move(paths.labels), std::move(paths.log_scores)};
}

HmmPosteriors posteriors(const HmmParameters& hmm, const HmmObservations& observations,
                         const HmmRunOptions& options) {
  Query query(hmm, observations, options);
  const std::size_t size = observations.size() * hmm.num_states;
  require_memory(static_cast<double>(size) * sizeof(double), "the posteriors");
  Buffer<double> probabilities(size);
  ChainSetBeliefs beliefs = query.set.beliefs(
      query.chains.scores(), [&](std::size_t /*part*/, const Tile& tile, const double* marginals) {
        for_each_cell(tile, hmm.num_states,
                      [&](std::size_t cell, std::size_t k) { probabilities[k] = marginals[cell]; });
      });
  require_possible(observations, beliefs.log_partitions);
  return {std::move(probabilities), std::move(beliefs.log_partitions)};
}

// Viterbi with the posteriors for scores, and nothing kept of the model but what it forbids.
Path posterior_decode(const HmmParameters& hmm, const HmmObservations& observations,
                      const HmmRunOptions& options) {
  const Buffer<double> gains = posteriors(hmm, observations, options).probabilities;
  Query query(hmm, observations, options);
  const ChainSetScores& model = query.chains.scores();
  const auto flattened = [](std::span<const double> scores) {
    std::vector<double> flat(scores.begin(), scores.end());
    std::ranges::replace_if(flat, [](double score) { return score != forbidden; }, 0.0);
    return flat;
  };
  const auto states = [&](std::size_t part, const Tile& tile, double* scores) {
    model.states(part, tile, scores);
    for_each_cell(tile, hmm.num_states, [&](std::size_t cell, std::size_t k) {
      if (scores[cell] != forbidden) scores[cell] = gains[k];
    });
  };
  return query.set.viterbi({flattened(model.start), flattened(model.transitions), states}).labels;
}

ChainScores unroll(const HmmParameters& hmm, const HmmObservations& observations,
                   std::size_t sequence) {
  Query query(hmm, observations, {.threads = 1});
  if (sequence >= observations.num_sequences()) {
    throw Error(fmt::format("there is no sequence {}: they are numbered from 0, and there are {}.",
                            sequence, observations.num_sequences()));
  }
  const ChainSetScores& model = query.chains.scores();
  const std::size_t states = hmm.num_states;
  const std::size_t first = observations.starts[sequence];
  const std::size_t length = observations.starts[sequence + 1] - first;
  ChainScores chain{length,
                    states,
                    std::vector<double>(length * states),
                    {model.transitions.begin(), model.transitions.end()}};
  Buffer<double> scores;
  for_each_tile(first, first + length, [&](const Tile& tile) {
    make_room(scores, tile.rows * states * tile.lanes);
    model.states(0, tile, scores.data());
    for_each_cell(tile, states, [&](std::size_t cell, std::size_t k) {
      const std::size_t at = k - first * states;
      chain.states[at] = scores[cell] + (at < states ? model.start[at] : 0);
    });
  });
  return chain;
}

}  // namespace sepset
