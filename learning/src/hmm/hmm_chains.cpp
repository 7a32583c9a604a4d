#include "hmm/hmm_chains.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sepset/inference/results.hpp"

namespace sepset {
namespace {

void forbid_other_states(std::span<const State> known, std::size_t states, const Tile& tile,
                         double* scores) {
  for (std::size_t lane = 0; lane < tile.lanes; ++lane) {
    for (std::size_t row = 0; row < tile.length[lane]; ++row) {
      const State state = known[tile.first[lane] + row];
      for (std::size_t j = 0; state != unknown_state && j < states; ++j) {
        if (j != state) scores[(row * states + j) * tile.lanes + lane] = forbidden;
      }
    }
  }
}

}  // namespace

std::vector<double> logs_of(std::span<const double> probabilities) {
  std::vector<double> logs(probabilities.size());
  std::ranges::transform(probabilities, logs.begin(), [](double p) { return std::log(p); });
  return logs;
}

HmmChains::HmmChains(const HmmParameters& hmm, const HmmObservations& observations,
                     std::span<EmitterPart> parts)
    : emitter_(std::visit(
          [&](const auto& emissions) {
            return make_emitter(emissions, hmm.num_states, observations);
          },
          hmm.emissions)),
      log_start_(logs_of(hmm.start)),
      log_transitions_(logs_of(hmm.transitions)),
      scores_{log_start_, log_transitions_} {
  scores_.states = [this, parts, known = observations.known_states](
                       std::size_t part, const Tile& tile, double* scores) {
    emitter_->score(tile, parts[part], scores);
    if (!known.empty()) forbid_other_states(known, log_start_.size(), tile, scores);
  };
}

void require_possible(const HmmObservations& observations,
                      std::span<const double> log_probabilities) {
  const auto found = std::ranges::find(log_probabilities, forbidden);
  if (found == log_probabilities.end()) return;
  throw Impossible(fmt::format(
      "{} is impossible: on every path it meets a start, a transition or an emission of "
      "probability 0{}.",
      observations.describe(static_cast<std::size_t>(found - log_probabilities.begin())),
      observations.known_states.empty() ? "" : ", or contradicts a known state"));
}

}  // namespace sepset
