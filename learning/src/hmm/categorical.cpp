#include <cmath>

#include "hmm/emitter.hpp"
#include "sepset/learning/dirichlet.hpp"

namespace sepset {
namespace {

// Its tables are [symbol][state], with a last row for missing symbols.
class CategoricalEmitter : public Emitter {
 public:
  CategoricalEmitter(const CategoricalEmissions& emissions, std::size_t states,
                     std::span<const Symbol> symbols)
      : emissions_(emissions),
        states_(states),
        symbols_(symbols),
        log_table_((emissions.num_symbols + 1) * states) {
    for (std::size_t k = 0; k < emissions.probabilities.size(); ++k)
      log_table_[index_of(k)] = std::log(emissions.probabilities[k]);
  }

  void score(const Tile& tile, EmitterPart& /*part*/, double* scores) const override {
    for_each_cell(tile, [scores, table = log_table_.data()](std::size_t cell, std::size_t entry) {
      scores[cell] = table[entry];
    });
  }

  [[nodiscard]] std::size_t num_counts() const override { return log_table_.size(); }

  void count(const Tile& tile, const double* marginals, EmitterPart& part) const override {
    for_each_cell(tile,
                  [marginals, counts = part.counts.data()](std::size_t cell, std::size_t entry) {
                    counts[entry] += marginals[cell];
                  });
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
    return k % emissions_.num_symbols * states_ + k / emissions_.num_symbols;
  }

  // Calls visit(index in the tile, index in a table). Constant sizes let its loops unroll.
  void for_each_cell(const Tile& tile, auto visit) const {
    constexpr std::integral_constant<std::size_t, 2> two;
    constexpr std::integral_constant<std::size_t, 4> four;
    constexpr std::integral_constant<std::size_t, 8> eight;
    const auto with_lanes = [&](auto lanes) {
      states_ == two ? for_each_cell(tile, lanes, two, visit)
                     : for_each_cell(tile, lanes, states_, visit);
    };
    if (tile.lanes == eight) return with_lanes(eight);
    tile.lanes == four ? with_lanes(four) : with_lanes(tile.lanes);
  }

  void for_each_cell(const Tile& tile, auto lanes, auto states, auto visit) const {
    const std::size_t missing = emissions_.num_symbols;
    for (std::size_t row = 0; row < tile.rows; ++row) {
      std::array<std::size_t, Tile::max_lanes> entries{};
      for (std::size_t lane = 0; lane < lanes; ++lane)
        entries[lane] = std::min<std::size_t>(symbols_[tile.position(row, lane)], missing) * states;
      for (std::size_t j = 0; j < states; ++j) {
        for (std::size_t lane = 0; lane < lanes; ++lane)
          visit((row * states + j) * lanes + lane, entries[lane] + j);
      }
    }
  }

  const CategoricalEmissions& emissions_;
  std::size_t states_;
  std::span<const Symbol> symbols_;
  std::vector<double> log_table_;
};

}  // namespace

std::unique_ptr<Emitter> make_emitter(const CategoricalEmissions& emissions, std::size_t states,
                                      const HmmObservations& observations) {
  return std::make_unique<CategoricalEmitter>(emissions, states, observations.symbols);
}

}  // namespace sepset
