#include <cmath>

#include "hmm/emitter.hpp"
#include "hmm/kernels.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/learning/dirichlet.hpp"

namespace sepset {
namespace {

// Unpadded rows share vectors, which is slow only if one follows its neighbour.
constexpr std::size_t few_symbols = 256;

class CategoricalEmitter : public Emitter {
 public:
  CategoricalEmitter(const CategoricalEmissions& emissions, std::size_t states,
                     std::span<const Symbol> symbols)
      : emissions_(emissions),
        states_(states),
        stride_(emissions.num_symbols <= few_symbols ? padded(states) : states),
        symbols_(symbols),
        log_table_((emissions.num_symbols + 1) * stride_ + Tile::max_lanes, 0) {
    for (std::size_t k = 0; k < emissions.probabilities.size(); ++k)
      log_table_[index_of(k)] = std::log(emissions.probabilities[k]);
  }

  void score(const Tile& tile, EmitterPart& /*part*/, double* scores) const override {
    emission_kernels().look_up(symbols_in(tile), log_table_.data(), scores);
  }

  [[nodiscard]] std::size_t num_counts() const override { return log_table_.size(); }

  void count(const Tile& tile, const double* marginals, EmitterPart& part) const override {
    emission_kernels().add_to_table(symbols_in(tile), marginals, part.counts.data());
  }

  [[nodiscard]] Emissions estimate(std::span<const double> counts,
                                   const Estimation& estimation) const override {
    CategoricalEmissions next = emissions_;
    std::vector<double> by_state(next.probabilities.size());
    for (std::size_t k = 0; k < by_state.size(); ++k) by_state[k] = counts[index_of(k)];
    estimate_distributions(by_state, next.num_symbols, estimation.prior.emissions,
                           next.probabilities);
    return next;
  }

  [[nodiscard]] double log_prior(const HmmPrior& prior) const override {
    return log_dirichlet_prior(emissions_.probabilities, prior.emissions);
  }

 private:
  // From [state][symbol].
  [[nodiscard]] std::size_t index_of(std::size_t k) const {
    return k % emissions_.num_symbols * stride_ + k / emissions_.num_symbols;
  }

  [[nodiscard]] SymbolTile symbols_in(const Tile& tile) const {
    return {tile, symbols_.data(), static_cast<Symbol>(emissions_.num_symbols), states_, stride_};
  }

  const CategoricalEmissions& emissions_;
  std::size_t states_;
  std::size_t stride_;
  std::span<const Symbol> symbols_;
  Buffer<double> log_table_;
};

}  // namespace

std::unique_ptr<Emitter> make_emitter(const CategoricalEmissions& emissions, std::size_t states,
                                      const HmmObservations& observations) {
  return std::make_unique<CategoricalEmitter>(emissions, states, observations.symbols);
}

}  // namespace sepset
