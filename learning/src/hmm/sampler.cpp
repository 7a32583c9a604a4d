#include "sepset/learning/hmm/sampler.hpp"

#include <cmath>
#include <numbers>

#include "hmm/covariance.hpp"
#include "hmm/log_factorial.hpp"

namespace sepset {
namespace {

std::size_t choose_in_row(Random& random, std::span<const double> table, std::size_t row,
                          std::size_t width) {
  return random.choose(table.subspan(row * width, width));
}

// Box and Muller (1958).
double draw_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

double draw_poisson(Random& random, double rate) {
  if (rate < 10) {  // Count the arrivals in a unit of time.
    const double end = std::exp(-rate);
    double count = 0;
    double product = random.uniform();
    while (product >= end) {
      product *= random.uniform();
      ++count;
    }
    return count;
  }
  // Transformed rejection (Hörmann, 1993).
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  const double inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
  while (true) {
    const double u = random.uniform() - 0.5;
    const double v = random.uniform();
    const double edge = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / edge + b) * u + rate + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count >= 0 && std::log(v * inverse_alpha / (a / (edge * edge) + b)) <=
                          count * std::log(rate) - rate - log_factorial(count)) {
      return count;
    }
  }
}

}  // namespace

HmmSampler::HmmSampler(HmmParameters hmm, std::uint64_t seed)
    : hmm_(std::move(hmm)), random_(seed) {
  hmm_.check();
  const auto* gaussian = std::get_if<GaussianEmissions>(&hmm_.emissions);
  if (gaussian == nullptr) return;
  const std::size_t size = gaussian->covariance_size();
  roots_.resize(gaussian->covariances.size());
  for (std::size_t at = 0; at < roots_.size(); at += size) {
    cholesky(std::span(gaussian->covariances).subspan(at, size), gaussian->dimensions,
             std::span(roots_).subspan(at, size));
  }
}

const HmmDraw& HmmSampler::next() {
  draw_.state = static_cast<State>(
      draw_.state == unknown_state
          ? random_.choose(hmm_.start)
          : choose_in_row(random_, hmm_.transitions, draw_.state, hmm_.num_states));
  std::visit([&](const auto& emissions) { emit(emissions); }, hmm_.emissions);
  return draw_;
}

void HmmSampler::emit(const CategoricalEmissions& emissions) {
  draw_.symbol = static_cast<Symbol>(
      choose_in_row(random_, emissions.probabilities, draw_.state, emissions.num_symbols));
}

void HmmSampler::emit(const GaussianEmissions& emissions) {
  const std::size_t size = emissions.dimensions;
  std::size_t density = draw_.state * emissions.components;
  if (emissions.components > 1)
    density += choose_in_row(random_, emissions.weights, draw_.state, emissions.components);
  const double* const mean = &emissions.means[density * size];
  const double* const root = &roots_[density * emissions.covariance_size()];
  draw_.values.assign(mean, mean + size);
  for (std::size_t j = 0; j < size; ++j) {
    const double normal = draw_normal(random_);
    if (emissions.has_matrices()) {
      for (std::size_t i = j; i < size; ++i) draw_.values[i] += root[i * size + j] * normal;
    } else {
      draw_.values[j] += root[j] * normal;
    }
  }
}

void HmmSampler::emit(const PoissonEmissions& emissions) {
  draw_.values.resize(emissions.dimensions);
  for (std::size_t d = 0; d < emissions.dimensions; ++d)
    draw_.values[d] =
        draw_poisson(random_, emissions.rates[draw_.state * emissions.dimensions + d]);
}

}  // namespace sepset
