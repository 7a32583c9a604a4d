#include "hmm/starting_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sepset/graph/support/error.hpp"
#include "sepset/learning/dirichlet.hpp"

namespace sepset {
namespace {

std::vector<double> normalised(const std::vector<double>& weights, std::size_t width) {
  std::vector<double> probabilities(weights.size(), 1 / static_cast<double>(width));
  estimate_distributions(weights, width, 0, probabilities);
  return probabilities;
}

// k-means on a sample, in units of each dimension's spread, from the seeds of k-means++ (Arthur and
// Vassilvitskii, 2007). A point whose state is known may join only that state's centres.
class Clusters {
 public:
  Clusters(const HmmObservations& data, const DataSpread& spread, std::size_t states,
           std::size_t components, Random& random)
      : spread_(spread),
        size_(data.dimensions),
        components_(components),
        centres_(states * components * size_) {
    const std::size_t count = std::min(data.size(), 1000 + 20 * states * components);
    for (std::size_t k = 0; k < count; ++k)
      add_point(data, count == data.size() ? k : random.below(data.size()));
    std::vector<std::size_t> known(states);  // Known states may be too rare for the sample.
    for (std::size_t t = 0; t < data.known_states.size(); ++t) {
      const State state = data.known_states[t];
      if (state != unknown_state && ++known[state] <= 20) add_point(data, t);
    }
    seed(known, random);
    // Restarts that all ran to the end would mostly begin alike.
    for (std::size_t round = 1 + random.below(8); round > 0; --round) move_centres();
  }

  [[nodiscard]] const std::vector<double>& centres() const { return centres_; }

 private:
  void add_point(const HmmObservations& data, std::size_t t) {
    for (std::size_t d = 0; d < size_; ++d) {
      const double value = data.values[t * size_ + d];
      points_.push_back(std::isnan(value) ? spread_.means[d] : value);
    }
    states_.push_back(data.known_states.empty() ? unknown_state : data.known_states[t]);
  }

  [[nodiscard]] double distance(std::size_t point, std::size_t centre) const {
    double sum = 0;
    for (std::size_t d = 0; d < size_; ++d) {
      const double offset = points_[point * size_ + d] - centres_[centre * size_ + d];
      sum += offset * offset / spread_.variances[d];
    }
    return sum;
  }

  void seed(std::span<const std::size_t> known, Random& random) {
    std::vector<std::size_t> order(centres_.size() / size_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](std::size_t c) { return known[c / components_] > 0; });
    std::vector<double> nearest(states_.size(), 1e6);
    for (const std::size_t centre : order) {
      const std::size_t state = centre / components_;
      std::vector<double> weights(states_.size());
      for (std::size_t k = 0; k < weights.size(); ++k) {
        if (states_[k] == (known[state] > 0 ? state : unknown_state))
          weights[k] = nearest[k] + 1e-9;
      }
      const std::size_t point = random.choose(normalised(weights, weights.size()));
      std::copy_n(&points_[point * size_], size_, &centres_[centre * size_]);
      for (std::size_t k = 0; k < nearest.size(); ++k)
        nearest[k] = std::min(nearest[k], distance(k, centre));
    }
  }

  void move_centres() {
    std::vector<double> sums(centres_.size());
    std::vector<double> members(centres_.size() / size_);
    for (std::size_t k = 0; k < states_.size(); ++k) {
      const bool is_known = states_[k] != unknown_state;
      std::size_t best = is_known ? states_[k] * components_ : 0;
      const std::size_t end = is_known ? best + components_ : members.size();
      double least = distance(k, best);
      for (std::size_t centre = best + 1; centre < end; ++centre) {
        const double candidate = distance(k, centre);
        if (candidate < least) best = centre;
        least = std::min(least, candidate);
      }
      ++members[best];
      for (std::size_t d = 0; d < size_; ++d) sums[best * size_ + d] += points_[k * size_ + d];
    }
    for (std::size_t centre = 0; centre < members.size(); ++centre) {
      if (members[centre] == 0) continue;
      for (std::size_t k = centre * size_; k < (centre + 1) * size_; ++k)
        centres_[k] = sums[k] / members[centre];
    }
  }

  const DataSpread& spread_;
  std::size_t size_;
  std::size_t components_;
  std::vector<double> centres_;
  std::vector<double> points_;
  std::vector<State> states_;
};

struct EmissionDrawer {
  const HmmObservations& data;
  const DataSpread& spread;
  std::size_t states;
  Random& random;

  // The symbols' frequencies, shaken, and what is seen in known states. None is 0, which would
  // stay.
  void operator()(CategoricalEmissions& emissions) const {
    if (!emissions.probabilities.empty()) return;
    const std::size_t width = emissions.num_symbols;
    std::vector<double> counts(width, 1);
    std::vector<double> weights(states * width);
    for (std::size_t t = 0; t < data.symbols.size(); ++t) {
      if (data.symbols[t] == missing_symbol) continue;
      ++counts[data.symbols[t]];
      if (!data.known_states.empty() && data.known_states[t] != unknown_state)
        ++weights[data.known_states[t] * width + data.symbols[t]];
    }
    const std::vector<double> frequencies = normalised(counts, width);
    for (std::size_t k = 0; k < weights.size(); ++k)
      weights[k] += static_cast<double>(width) * frequencies[k % width] * random.uniform(0.1, 1.9);
    emissions.probabilities = normalised(weights, width);
  }

  void operator()(GaussianEmissions& emissions) const {
    const std::size_t count = states * emissions.components;
    const std::size_t size = emissions.dimensions;
    if (emissions.weights.empty() && emissions.components > 1)
      emissions.weights.assign(count, 1 / static_cast<double>(emissions.components));
    if (emissions.means.empty())
      emissions.means = Clusters(data, spread, states, emissions.components, random).centres();
    if (!emissions.covariances.empty()) return;
    emissions.covariances.resize(count * emissions.covariance_size());
    for (std::size_t k = 0; k < count * size; ++k) {
      emissions.covariances[emissions.has_matrices() ? k * size + k % size : k] =
          emissions.covariance == Covariance::spherical ? std::ranges::max(spread.variances)
                                                        : spread.variances[k % size];
    }
  }

  void operator()(PoissonEmissions& emissions) const {
    if (!emissions.rates.empty()) return;
    emissions.rates = Clusters(data, spread, states, 1, random).centres();
    for (double& rate : emissions.rates) rate += random.uniform(0.01, 0.1);  // A 0 would stay.
  }
};

bool is_given(const CategoricalEmissions& emissions) { return !emissions.probabilities.empty(); }
bool is_given(const GaussianEmissions& emissions) { return !emissions.means.empty(); }
bool is_given(const PoissonEmissions& emissions) { return !emissions.rates.empty(); }

}  // namespace

DataSpread spread_of(const HmmObservations& observations) {
  const std::span<const double> values = observations.values;
  const std::size_t size = observations.dimensions;
  DataSpread spread;
  for (std::size_t d = 0; d < size && !values.empty(); ++d) {
    double origin = 0;  // The first value, so that a constant column has a variance of exactly 0.
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t k = d; k < values.size(); k += size) {
      if (std::isnan(values[k])) continue;
      if (count == 0) origin = values[k];
      count += 1;
      sum += values[k] - origin;
      squares += (values[k] - origin) * (values[k] - origin);
    }
    if (count == 0)
      throw Error(fmt::format("dimension {} of {} has no values. Leave it out.", d + 1, size));
    const double offset = sum / count;
    const double variance = squares / count - offset * offset;
    spread.means.push_back(origin + offset);
    spread.variances.push_back(variance > 1e-200 ? variance : 1);
  }
  return spread;
}

bool leaves_a_choice(const HmmParameters& given) {
  return given.transitions.empty() ||
         !std::visit([](const auto& emissions) { return is_given(emissions); }, given.emissions);
}

HmmParameters draw_starting_values(HmmParameters given, const HmmObservations& observations,
                                   const DataSpread& spread, Random& random) {
  const std::size_t states = given.num_states;
  if (given.start.empty()) given.start.assign(states, 1 / static_cast<double>(states));
  if (given.transitions.empty()) {
    // How long states last decides which optimum is found, so restarts range over that too.
    const double stickiness = std::exp(random.uniform(-2, 6)) * static_cast<double>(states);
    std::vector<double> weights(states * states);
    for (std::size_t k = 0; k < weights.size(); ++k)
      weights[k] = random.uniform(0.5, 1.5) + (k / states == k % states ? stickiness : 0);
    given.transitions = normalised(weights, states);
  }
  std::visit(EmissionDrawer{observations, spread, states, random}, given.emissions);
  return given;
}

}  // namespace sepset
