#include "sepset/learning/hmm/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "hmm/covariance.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {
namespace {

using Numbers = std::span<const double>;

struct Checker {
  std::size_t states;
  bool may_be_empty;

  void table(Numbers numbers, std::size_t rows, std::size_t width, std::string_view name,
             double lowest) const {
    constexpr double copies = 8;  // That fitting makes.
    const double size = static_cast<double>(rows) * static_cast<double>(width);
    if (size > 1e6) require_memory(copies * size * sizeof(double), fmt::format("the {}", name));
    if (width == 0) throw Error(fmt::format("the rows of the {} are empty.", name));
    if (numbers.size() != rows * width && (!numbers.empty() || !may_be_empty)) {
      throw Error(fmt::format("the {} need {} x {} numbers, but have {}.", name, rows, width,
                              numbers.size()));
    }
    constexpr double highest = 4 * HmmObservations::max_value * HmmObservations::max_value;
    for (const double number : numbers) {
      if (number >= lowest && number <= highest) continue;
      throw Error(
          fmt::format("the {} hold {}, but must be from {} to {}.", name, number, lowest, highest));
    }
  }

  void distributions(Numbers numbers, std::size_t rows, std::size_t width,
                     std::string_view name) const {
    table(numbers, rows, width, name, 0);
    for (std::size_t at = 0; at < numbers.size(); at += width) {
      const double sum = std::accumulate(&numbers[at], &numbers[at] + width, 0.0);
      if (std::abs(sum - 1) <= 1e-5) continue;
      throw Error(fmt::format("{}the {} add up to {:.6g}, not 1.",
                              rows > 1 ? fmt::format("in row {}, ", at / width + 1) : "", name,
                              sum));
    }
  }

  void operator()(const CategoricalEmissions& emissions) const {
    distributions(emissions.probabilities, states, emissions.num_symbols, "emission probabilities");
  }
  void operator()(const PoissonEmissions& emissions) const {
    table(emissions.rates, states, emissions.dimensions, "rates", 0);
  }
  void operator()(const GaussianEmissions& emissions) const {
    if (emissions.components != 1 || !emissions.weights.empty())
      distributions(emissions.weights, states, emissions.components, "mixture weights");
    const std::size_t count = states * emissions.components;
    const std::size_t size = emissions.covariance_size();
    table(emissions.means, count, emissions.dimensions, "means", -2 * HmmObservations::max_value);
    table(emissions.covariances, count, size, "covariances", std::numeric_limits<double>::lowest());
    for (std::size_t at = 0; at < emissions.covariances.size(); at += size) {
      if (is_covariance(Numbers(emissions.covariances).subspan(at, size), emissions.dimensions))
        continue;
      throw Error(fmt::format(
          "the {} of state {} must be {}.", emissions.has_matrices() ? "covariances" : "variances",
          at / size / emissions.components + 1,
          emissions.has_matrices() ? "symmetric and positive definite" : "above 0"));
    }
  }
};

void check_arrays(const HmmParameters& hmm, bool may_be_empty) {
  if (hmm.num_states == 0 || hmm.num_states > HmmParameters::max_states) {
    throw Error(fmt::format("an HMM has from 1 to {} states, not {}.", HmmParameters::max_states,
                            hmm.num_states));
  }
  const Checker checker{hmm.num_states, may_be_empty};
  checker.distributions(hmm.start, 1, hmm.num_states, "start probabilities");
  checker.distributions(hmm.transitions, hmm.num_states, hmm.num_states, "transitions");
  std::visit(checker, hmm.emissions);
}

// Throws for the first of the items, `width` to a position, that is not valid.
template <class T>
void require_all(const HmmObservations& data, std::span<const T> items, std::size_t width,
                 auto is_valid, std::string_view rule) {
  unsigned faults = 0;  // Without an early exit, the loop is vectorised.
  for (const T item : items) faults |= is_valid(item) ? 0U : 1U;
  if (faults == 0) return;
  const auto found = std::ranges::find_if_not(items, is_valid);
  const auto position = static_cast<std::size_t>(found - items.begin()) / width;
  const auto start = std::ranges::upper_bound(data.starts, position) - 1;
  throw Error(fmt::format("{} has {} at position {}, but {}.",
                          data.describe(static_cast<std::size_t>(start - data.starts.begin())),
                          *found, position - *start + 1, rule));
}

// The mark of a missing one wraps round to 0.
void require_below(const HmmObservations& data, std::span<const std::uint32_t> items,
                   std::size_t count, std::string_view what) {
  const auto limit = static_cast<std::uint32_t>(std::min<std::size_t>(count, missing_symbol));
  require_all(
      data, items, 1, [=](std::uint32_t item) { return item + 1 <= limit; },
      fmt::format("the model's {} are 0 to {}", what, count - 1));
}

void require_numbers(const HmmObservations& data, std::size_t dimensions) {
  if (!data.symbols.empty()) throw Error("the model emits numbers, but the data are symbols.");
  if (data.size() > 0 && data.dimensions != dimensions) {
    throw Error(fmt::format("the model emits {} numbers at a time, but the data have {}.",
                            dimensions, data.dimensions));
  }
  require_all(
      data, data.values, dimensions,
      [](double x) { return !std::isgreater(std::abs(x), HmmObservations::max_value); },
      "a value is at most 1e100 in size");
}

std::size_t free_probabilities(Numbers probabilities, std::size_t rows, std::size_t width) {
  return rows * (width - 1) - static_cast<std::size_t>(std::ranges::count(probabilities, 0.0));
}

std::size_t free_in(const CategoricalEmissions& emissions, std::size_t states, const Frozen&) {
  return free_probabilities(emissions.probabilities, states, emissions.num_symbols);
}

std::size_t free_in(const PoissonEmissions& emissions, std::size_t states, const Frozen& frozen) {
  return frozen.means ? 0
                      : states * emissions.dimensions - std::ranges::count(emissions.rates, 0.0);
}

std::size_t free_in(const GaussianEmissions& emissions, std::size_t states, const Frozen& frozen) {
  const std::size_t count = states * emissions.components;
  const std::size_t dimensions = emissions.dimensions;
  const std::size_t triangle = dimensions * (dimensions + 1) / 2;
  const std::array covariances = {count * dimensions, count * triangle, count,
                                  (emissions.components == 1 ? 1 : states) * triangle};
  return (frozen.weights ? 0
                         : free_probabilities(emissions.weights, states, emissions.components)) +
         (frozen.means ? 0 : count * dimensions) +
         (frozen.covariances ? 0 : covariances[static_cast<std::size_t>(emissions.covariance)]);
}

}  // namespace

void HmmParameters::check() const { check_arrays(*this, false); }
void HmmParameters::check_given() const { check_arrays(*this, true); }

void HmmParameters::check_fits(const HmmObservations& observations) const {
  observations.check_shape();
  require_below(observations, observations.known_states, num_states, "states");
  if (const auto* categorical = std::get_if<CategoricalEmissions>(&emissions)) {
    if (!observations.values.empty())
      throw Error("the model emits symbols, but the data are numbers.");
    require_below(observations, observations.symbols, categorical->num_symbols, "symbols");
  } else if (const auto* poisson = std::get_if<PoissonEmissions>(&emissions)) {
    require_numbers(observations, poisson->dimensions);
    require_all(
        observations, observations.values, poisson->dimensions,
        [](double x) { return std::isnan(x) || (x >= 0 && x == std::floor(x)); },
        "a Poisson count is a whole number of 0 or more");
  } else {
    require_numbers(observations, std::get<GaussianEmissions>(emissions).dimensions);
  }
}

std::size_t num_free_parameters(const HmmParameters& parameters, const Frozen& frozen) {
  const std::size_t states = parameters.num_states;
  const auto in_emissions = [&](const auto& emissions) {
    return free_in(emissions, states, frozen);
  };
  return (frozen.start ? 0 : free_probabilities(parameters.start, 1, states)) +
         (frozen.transitions ? 0 : free_probabilities(parameters.transitions, states, states)) +
         (frozen.emissions ? 0 : std::visit(in_emissions, parameters.emissions));
}

std::string_view name_of(Covariance covariance) {
  constexpr std::array names = {"diagonal", "full", "spherical", "tied"};
  return names[static_cast<std::size_t>(covariance)];
}

}  // namespace sepset
