#include "local/factor_scores.hpp"

#include <algorithm>
#include <cmath>

#include "local/layout.hpp"

namespace sepset::local {

// Calls visit(score, state of v) for each entry.
void FactorScores::for_each_entry(Variable v, auto visit) {
  const std::size_t stride = stride_of(graph_, scope_, v);
  const std::size_t states = graph_.num_states(v);
  for (auto score = scores_.begin(); score != scores_.end();) {
    for (std::size_t state = 0; state < states; ++state) {
      for (std::size_t k = 0; k < stride; ++k) visit(*score++, state);
    }
  }
}

void FactorScores::reset(std::size_t factor, double weight, double shift) {
  const auto [scope, table] = graph_.factor(factor);
  scope_ = scope;
  scores_.resize(table.size());
  std::ranges::transform(table, scores_.begin(),
                         [shift, scale = 1 / weight](double x) { return (x - shift) * scale; });
}

void FactorScores::add(Variable v, std::span<const double> message) {
  for_each_entry(v, [&](double& score, std::size_t state) { score += message[state]; });
}

std::span<const double> FactorScores::project(Variable v, Semiring semiring) {
  peaks_.assign(graph_.num_states(v), forbidden);
  for_each_entry(
      v, [&](double score, std::size_t state) { peaks_[state] = std::max(peaks_[state], score); });
  if (semiring == Semiring::max_product) return peaks_;

  constexpr double negligible = -60;
  sums_.assign(peaks_.size(), 0);
  for_each_entry(v, [&](double score, std::size_t state) {
    if (score - peaks_[state] > negligible) sums_[state] += std::exp(score - peaks_[state]);
  });
  for (std::size_t state = 0; state < peaks_.size(); ++state)
    peaks_[state] += std::log(sums_[state]);
  return peaks_;
}

void FactorScores::to_probabilities(std::span<double> probabilities) const {
  const double peak = std::ranges::max(scores_);
  double total = 0;
  for (std::size_t k = 0; k < scores_.size(); ++k) {
    probabilities[k] = std::exp(scores_[k] - peak);
    total += probabilities[k];
  }
  for (double& probability : probabilities) probability /= total;
}

}  // namespace sepset::local
