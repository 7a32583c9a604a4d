#include <cmath>

#include "hmm/emitter.hpp"
#include "hmm/kernels.hpp"
#include "hmm/log_factorial.hpp"

namespace sepset {
namespace {

class PoissonEmitter : public Emitter {
 public:
  PoissonEmitter(const PoissonEmissions& emissions, const HmmObservations& observations)
      : emissions_(emissions), observations_(observations), log_rates_(logs_of(emissions.rates)) {}

  void score(const Tile& tile, EmitterPart& part, double* scores) const override {
    const NumberTile numbers = kernels_.gather(observations_, tile, emissions_.rates, part.values);
    kernels_.poisson_scores(numbers, log_rates_.data(), scores);
    const double* values = numbers.values;
    for (std::size_t row = 0; row < tile.rows; ++row) {
      std::array<double, Tile::max_lanes> sums{};
      for (std::size_t d = 0; d < numbers.dimensions; ++d) {
        for (std::size_t lane = 0; lane < tile.lanes; ++lane, ++values)
          sums[lane] += std::isnan(*values) ? 0 : log_factorial(*values);
      }
      for (std::size_t j = 0; j < numbers.densities; ++j) {
        for (std::size_t lane = 0; lane < tile.lanes; ++lane) *scores++ -= sums[lane];
      }
    }
  }

  [[nodiscard]] std::size_t num_counts() const override { return num_moments * log_rates_.size(); }

  // Moments about 0, so that a rate is 0 only if all of its counts are.
  void count(const Tile& tile, const double* marginals, EmitterPart& part) const override {
    kernels_.add_moments(kernels_.gather(observations_, tile, zeros_, part.values), marginals,
                         part.counts.data());
  }

  [[nodiscard]] Emissions estimate(std::span<const double> counts,
                                   const Estimation& estimation) const override {
    const HmmPrior& prior = estimation.prior;
    PoissonEmissions next = emissions_;
    for (std::size_t k = 0; k < next.rates.size() && !estimation.frozen.means; ++k) {
      const double weight = counts[k * num_moments] + prior.mean_weight;
      if (weight > 0 && next.rates[k] > 0)
        next.rates[k] = (counts[k * num_moments + 1] + prior.mean_weight * prior.mean) / weight;
    }
    return next;
  }

  [[nodiscard]] double log_prior(const HmmPrior& prior) const override {
    double sum = 0;
    for (const double rate : emissions_.rates) {
      if (rate > 0) sum += prior.mean_weight * (prior.mean * std::log(rate) - rate);
    }
    return sum;
  }

 private:
  const EmissionKernels& kernels_ = emission_kernels();
  const PoissonEmissions& emissions_;
  const HmmObservations& observations_;
  std::vector<double> log_rates_;
  std::vector<double> zeros_ = std::vector<double>(log_rates_.size());
};

}  // namespace

std::unique_ptr<Emitter> make_emitter(const PoissonEmissions& emissions, std::size_t /*states*/,
                                      const HmmObservations& observations) {
  return std::make_unique<PoissonEmitter>(emissions, observations);
}

}  // namespace sepset
