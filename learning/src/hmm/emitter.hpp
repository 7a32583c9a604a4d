#pragma once

#include <memory>

#include "sepset/graph/support/memory.hpp"
#include "sepset/inference/chain_set.hpp"
#include "sepset/learning/hmm/baum_welch.hpp"

namespace sepset {

// What the M step needs beside the counts.
struct Estimation {
  const HmmPrior& prior;
  const Frozen& frozen;
  std::span<const double> variance_floors;  // [dimension]
};

// One thread's memory for a pass over the data.
struct alignas(64) EmitterPart {
  Buffer<double> counts;
  Buffer<double> values;
  Buffer<double> components;
};

// Emissions made ready for a pass: from parameters to state scores, and from marginals back to
// parameters. It refers to the emissions and the observations.
class Emitter {
 public:
  virtual ~Emitter() = default;

  // log p(x_t | state), as [row][state][lane].
  virtual void score(const Tile& tile, EmitterPart& part, double* scores) const = 0;

  // The expected sufficient statistics are that many numbers, which add up over tiles and parts.
  [[nodiscard]] virtual std::size_t num_counts() const = 0;
  virtual void count(const Tile& tile, const double* marginals, EmitterPart& part) const = 0;
  // What nothing was counted for stays as it is.
  [[nodiscard]] virtual Emissions estimate(std::span<const double> counts,
                                           const Estimation& estimation) const = 0;

  // The log density of the prior, less its constant.
  [[nodiscard]] virtual double log_prior(const HmmPrior& prior) const = 0;
};

std::unique_ptr<Emitter> make_emitter(const CategoricalEmissions& emissions, std::size_t states,
                                      const HmmObservations& observations);
std::unique_ptr<Emitter> make_emitter(const GaussianEmissions& emissions, std::size_t states,
                                      const HmmObservations& observations);
std::unique_ptr<Emitter> make_emitter(const PoissonEmissions& emissions, std::size_t states,
                                      const HmmObservations& observations);

std::vector<double> logs_of(std::span<const double> probabilities);

}  // namespace sepset
