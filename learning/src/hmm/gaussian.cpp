#include <cmath>
#include <numeric>

#include "hmm/covariance.hpp"
#include "hmm/emitter.hpp"
#include "hmm/kernels.hpp"
#include "sepset/learning/dirichlet.hpp"

namespace sepset {
namespace {

// A density is one component of one state. Moments are taken about its present mean, which keeps
// their digits when the data lie far from 0. The counts are moments[density][dimension][moment];
// with matrices, then cross moments[density][i][j]; with mixtures, then totals[density].
class GaussianEmitter : public Emitter {
 public:
  GaussianEmitter(const GaussianEmissions& emissions, std::size_t states,
                  const HmmObservations& observations)
      : emissions_(emissions),
        observations_(observations),
        densities_(states * emissions.components),
        log_weights_(logs_of(emissions.weights)),
        whiteners_(emissions.covariances.size()) {
    // Variances alone make each dimension a Gaussian of its own.
    const std::size_t dimensions = has_matrices_ ? size_ : 1;
    const std::size_t step = dimensions * dimensions;
    for (std::size_t at = 0; at < whiteners_.size(); at += step) {
      log_peaks_.push_back(whiten(std::span(emissions.covariances).subspan(at, step), dimensions,
                                  std::span(whiteners_).subspan(at, step)));
    }
  }

  void score(const Tile& tile, EmitterPart& part, double* scores) const override {
    const NumberTile numbers = kernels_.gather(observations_, tile, emissions_.means, part.values);
    if (!is_mixture_) return score_densities(tile, numbers, scores);
    make_room(part.components, tile.rows * densities_ * tile.lanes);
    score_densities(tile, numbers, part.components.data());
    kernels_.mix(part.components.data(), log_weights_, emissions_.components, tile.rows, scores);
  }

  [[nodiscard]] std::size_t num_counts() const override { return totals_at() + densities_; }

  void count(const Tile& tile, const double* marginals, EmitterPart& part) const override {
    const NumberTile numbers = kernels_.gather(observations_, tile, emissions_.means, part.values);
    const double* weights = marginals;
    double* const counts = part.counts.data();
    if (is_mixture_) {
      make_room(part.components, tile.rows * densities_ * tile.lanes);
      score_densities(tile, numbers, part.components.data());
      kernels_.share_out(part.components.data(), log_weights_, emissions_.components, tile.rows,
                         marginals);
      weights = part.components.data();
      add_totals(tile, weights, counts + totals_at());
    }
    kernels_.add_moments(numbers, weights, counts);
    if (!has_matrices_) return;
    kernels_.add_cross_moments(numbers, weights, counts + cross_at(0));
    for_each_gap(tile, [&](std::size_t cell, std::size_t c, std::span<const double> x) {
      if (weights[cell] > 0) add_missing_moments(c, x, weights[cell], counts);
    });
  }

  [[nodiscard]] Emissions estimate(std::span<const double> counts,
                                   const Estimation& estimation) const override {
    const HmmPrior& prior = estimation.prior;
    GaussianEmissions next = emissions_;
    if (is_mixture_ && !estimation.frozen.weights) {
      estimate_distributions(counts.subspan(totals_at()), next.components, prior.emissions,
                             next.weights);
    }
    for (std::size_t k = 0; k < next.means.size() && !estimation.frozen.means; ++k) {
      const double weight = counts[k * num_moments] + prior.mean_weight;
      const double pull = prior.mean_weight * (prior.mean - next.means[k]);
      if (weight > least_weight) next.means[k] += (counts[k * num_moments + 1] + pull) / weight;
    }
    if (!estimation.frozen.covariances) estimate_covariances(counts, estimation, next);
    return next;
  }

  // -(mean_weight |W (mean - prior mean)|^2 + scatter |W|^2) / 2 + scatter_weight log |W|, for the
  // whitener W.
  [[nodiscard]] double log_prior(const HmmPrior& prior) const override {
    double sum = prior.scatter_weight * std::accumulate(log_peaks_.begin(), log_peaks_.end(), 0.0) +
                 log_dirichlet_prior(emissions_.weights, prior.emissions);
    const std::size_t width = has_matrices_ ? size_ : 1;
    for (std::size_t row = 0; row < emissions_.means.size(); ++row) {
      double z = 0;
      for (std::size_t j = 0; j < width; ++j) {
        const double entry = whiteners_[row * width + j];
        z += entry * (emissions_.means[row - row % width + j] - prior.mean);
        sum -= prior.scatter * entry * entry / 2;
      }
      if (prior.mean_weight > 0) sum -= prior.mean_weight * z * z / 2;
    }
    return sum;
  }

 private:
  static constexpr double least_weight = 1e-10;  // Below it, a density counts as never visited.

  [[nodiscard]] std::size_t cross_at(std::size_t c) const {
    return (densities_ * num_moments + (has_matrices_ ? c * size_ : 0)) * size_;
  }
  [[nodiscard]] std::size_t totals_at() const { return cross_at(densities_); }

  [[nodiscard]] Conditional given(std::size_t c, std::span<const double> x) const {
    return condition(std::span(emissions_.means).subspan(c * size_, size_),
                     std::span(emissions_.covariances).subspan(c * size_ * size_, size_ * size_),
                     x);
  }

  // Calls visit(index among the scores, density, x) where some of x is missing, but not all.
  void for_each_gap(const Tile& tile, auto visit) const {
    for (std::size_t lane = 0; lane < tile.lanes; ++lane) {
      for (std::size_t row = 0; row < tile.length[lane]; ++row) {
        const auto x = observations_.values.subspan((tile.first[lane] + row) * size_, size_);
        const std::size_t gaps = std::ranges::count_if(x, [](double v) { return std::isnan(v); });
        for (std::size_t c = 0; gaps > 0 && gaps < size_ && c < densities_; ++c)
          visit((row * densities_ + c) * tile.lanes + lane, c, x);
      }
    }
  }

  void score_densities(const Tile& tile, const NumberTile& numbers, double* scores) const {
    (has_matrices_ ? kernels_.full_scores : kernels_.diagonal_scores)(numbers, whiteners_.data(),
                                                                      log_peaks_.data(), scores);
    if (!has_matrices_) return;
    for_each_gap(tile, [&](std::size_t cell, std::size_t c, std::span<const double> x) {
      scores[cell] = given(c, x).log_density;
    });
  }

  void add_totals(const Tile& tile, const double* weights, double* totals) const {
    for (std::size_t row = 0; row < tile.rows; ++row) {
      for (std::size_t c = 0; c < densities_; ++c, weights += tile.lanes)
        totals[c] += std::accumulate(weights, weights + tile.lanes, 0.0);
    }
  }

  // What the kernels left out, as expected given the rest of x (Ghahramani and Jordan, 1994).
  void add_missing_moments(std::size_t c, std::span<const double> x, double weight,
                           double* counts) const {
    const Conditional rest = given(c, x);
    const auto second = [&](std::size_t i, std::size_t j) {
      return weight * (rest.offset[i] * rest.offset[j] + rest.covariance[i * size_ + j]);
    };
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (std::isnan(x[i] + x[j])) counts[cross_at(c) + i * size_ + j] += second(i, j);
      }
      if (!std::isnan(x[i])) continue;
      double* const moments = counts + (c * size_ + i) * num_moments;
      moments[0] += weight;
      moments[1] += weight * rest.offset[i];
      moments[2] += second(i, i);
    }
  }

  // An entry of the covariances is Sum scatter / Sum weight, over the entries that it is tied to.
  [[nodiscard]] std::size_t pool_of(std::size_t entry) const {
    const std::size_t size = emissions_.covariance_size();
    if (emissions_.covariance == Covariance::spherical) return entry - entry % size;
    if (emissions_.covariance != Covariance::tied) return entry;
    const std::size_t sharing = size * (is_mixture_ ? emissions_.components : densities_);
    return entry - entry % sharing + entry % size;
  }

  void estimate_covariances(std::span<const double> counts, const Estimation& estimation,
                            GaussianEmissions& next) const {
    const HmmPrior& prior = estimation.prior;
    const std::size_t size = next.covariance_size();
    std::vector<double> scatters(next.covariances.size());
    std::vector<double> weights(next.covariances.size());
    for (std::size_t entry = 0; entry < scatters.size(); ++entry) {
      const std::size_t c = entry / size;
      const std::size_t column = entry % size_;
      const std::size_t row = has_matrices_ ? entry % size / size_ : column;
      const std::size_t i = c * size_ + std::max(row, column);
      const std::size_t j = c * size_ + std::min(row, column);
      const double move_i = next.means[i] - emissions_.means[i];
      const double move_j = next.means[j] - emissions_.means[j];
      const double weight = counts[i * num_moments];
      const double second = i == j ? counts[i * num_moments + 2] + prior.scatter
                                   : counts[cross_at(c) + i % size_ * size_ + j % size_];
      scatters[pool_of(entry)] +=
          second - move_i * counts[j * num_moments + 1] - move_j * counts[i * num_moments + 1] +
          weight * move_i * move_j +
          prior.mean_weight * (next.means[i] - prior.mean) * (next.means[j] - prior.mean);
      weights[pool_of(entry)] += weight + prior.scatter_weight;
    }
    for (std::size_t entry = 0; entry < scatters.size(); ++entry) {
      const std::size_t pool = pool_of(entry);
      if (weights[pool] > least_weight) next.covariances[entry] = scatters[pool] / weights[pool];
    }
    for (std::size_t at = 0; at < scatters.size(); at += size)
      raise_to_floors(std::span(next.covariances).subspan(at, size), estimation.variance_floors);
  }

  const EmissionKernels& kernels_ = emission_kernels();
  const GaussianEmissions& emissions_;
  const HmmObservations& observations_;
  std::size_t size_ = emissions_.dimensions;
  bool has_matrices_ = emissions_.covariance_size() > size_;
  bool is_mixture_ = emissions_.components > 1;
  std::size_t densities_;
  std::vector<double> log_weights_;
  std::vector<double> whiteners_;
  std::vector<double> log_peaks_;
};

}  // namespace

std::unique_ptr<Emitter> make_emitter(const GaussianEmissions& emissions, std::size_t states,
                                      const HmmObservations& observations) {
  return std::make_unique<GaussianEmitter>(emissions, states, observations);
}

}  // namespace sepset
