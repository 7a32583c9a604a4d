#pragma once

#include "hmm/emitter.hpp"

namespace sepset {

// An HMM on some observations, as the scores of a ChainSet. It refers to both.
class HmmChains {
 public:
  HmmChains(const HmmParameters& hmm, const HmmObservations& observations,
            std::span<EmitterPart> parts);
  HmmChains(const HmmChains&) = delete;
  HmmChains& operator=(const HmmChains&) = delete;

  [[nodiscard]] const ChainSetScores& scores() const { return scores_; }
  [[nodiscard]] const Emitter& emitter() const { return *emitter_; }

 private:
  std::unique_ptr<Emitter> emitter_;
  std::vector<double> log_start_;
  std::vector<double> log_transitions_;
  ChainSetScores scores_;
};

// Throws Impossible for the first sequence whose log probability is -inf.
void require_possible(const HmmObservations& observations,
                      std::span<const double> log_probabilities);

}  // namespace sepset
