#pragma once

#include <cmath>

#include "sepset/learning/hmm/baum_welch.hpp"
#include "sepset/learning/hmm/sampler.hpp"

namespace sepset::test {

struct Sequences {
  std::vector<std::size_t> starts = {0};
  std::vector<Symbol> symbols;
  std::vector<double> values;
  std::size_t dimensions = 1;
  std::vector<State> known;
  std::vector<State> hidden;

  [[nodiscard]] HmmObservations view() const {
    return {starts, symbols, values, dimensions, known};
  }
};

inline Sequences drawn(const HmmParameters& hmm, const std::vector<std::size_t>& lengths,
                       std::uint64_t seed = 0) {
  Sequences data{starts_of(lengths)};
  HmmSampler sampler(hmm, seed);
  for (const std::size_t length : lengths) {
    sampler.restart();
    for (std::size_t t = 0; t < length; ++t) {
      const HmmDraw& draw = sampler.next();
      data.hidden.push_back(draw.state);
      if (draw.values.empty()) data.symbols.push_back(draw.symbol);
      data.values.insert(data.values.end(), draw.values.begin(), draw.values.end());
      data.dimensions = std::max<std::size_t>(draw.values.size(), 1);
    }
  }
  return data;
}

// Hides a share of the observations, and reveals a share of the states.
inline void mask(Sequences& data, double missing, double known) {
  Random random(1);
  for (Symbol& symbol : data.symbols) symbol = random.uniform() < missing ? missing_symbol : symbol;
  for (double& value : data.values) value = random.uniform() < missing ? std::nan("") : value;
  data.known = data.hidden;
  for (State& state : data.known) state = random.uniform() < known ? state : unknown_state;
}

// Durbin, Eddy, Krogh and Mitchison's occasionally dishonest casino.
inline HmmParameters casino() {
  constexpr double sixth = 1.0 / 6;
  return {
      2,
      {0.5, 0.5},
      {0.95, 0.05, 0.1, 0.9},
      CategoricalEmissions{6, {sixth, sixth, sixth, sixth, sixth, sixth, .1, .1, .1, .1, .1, .5}}};
}

// Two states, with each kind of emissions.
constexpr int num_examples = 8;
inline HmmParameters example(int kind) {
  const std::vector<double> means = {0, 1, 4, -2};
  const std::vector<double> mixed = {0, 1, -4, 6, 4, -2, 9, 3};
  const std::vector<double> weights = {.3, .7, .6, .4};
  const std::array<Emissions, num_examples> emissions = {
      casino().emissions,
      PoissonEmissions{2, {1, 40, 6, 25}},
      GaussianEmissions{2, 1, Covariance::diagonal, {}, means, {1, 2, .5, 1}},
      GaussianEmissions{2, 1, Covariance::spherical, {}, means, {1, 1, 2, 2}},
      GaussianEmissions{2, 1, Covariance::full, {}, means, {1, .8, .8, 2, 1, -.5, -.5, 1}},
      GaussianEmissions{2, 1, Covariance::tied, {}, means, {1, .8, .8, 2, 1, .8, .8, 2}},
      GaussianEmissions{2, 2, Covariance::diagonal, weights, mixed, {1, 2, .5, 1, 1, 1, 2, 1}},
      GaussianEmissions{2,
                        2,
                        Covariance::full,
                        weights,
                        mixed,
                        {1, .8, .8, 2, 1, 0, 0, 1, 1, -.5, -.5, 1, 2, .3, .3, 1}}};
  HmmParameters hmm = casino();
  hmm.emissions = emissions.at(kind);
  return hmm;
}

}  // namespace sepset::test
