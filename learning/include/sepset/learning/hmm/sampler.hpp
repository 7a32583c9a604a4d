#pragma once

#include <cstdint>
#include <vector>

#include "sepset/graph/support/random.hpp"
#include "sepset/learning/hmm/parameters.hpp"

namespace sepset {

struct HmmDraw {
  State state = unknown_state;
  Symbol symbol = missing_symbol;
  std::vector<double> values;  // Unless the emissions are categorical.
};

// Generates sequences, a position at a time.
class HmmSampler {
 public:
  HmmSampler(HmmParameters hmm, std::uint64_t seed);

  // The next position begins a new sequence.
  void restart() { draw_.state = unknown_state; }
  // Valid until the next call.
  const HmmDraw& next();

 private:
  void emit(const CategoricalEmissions& emissions);
  void emit(const GaussianEmissions& emissions);
  void emit(const PoissonEmissions& emissions);

  HmmParameters hmm_;
  Random random_;
  std::vector<double> roots_;  // The square roots of the covariances.
  HmmDraw draw_;
};

}  // namespace sepset
