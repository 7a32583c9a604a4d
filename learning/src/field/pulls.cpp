#include "field/pulls.hpp"

#include <cmath>

#include "sepset/graph/support/error.hpp"
#include "vector_ops.hpp"

namespace sepset {

Pulls::Pulls(const CodedSamples& coded, Variable target, std::span<const Variable> candidates)
    : coded_(&coded),
      weight_(coded.indicators.known_weight(target)),
      bounds_(coded.contrasts.size()),
      weighted_(coded.indicators.length(), 0),
      change_(weighted_) {
  const Contrasts& contrasts = coded.contrasts[target];
  const Samples::Column& column = coded.indicators.samples().columns[target];
  for (std::size_t j = 0; j < contrasts.size(); ++j) {
    std::ranges::transform(column.cells, residuals_.emplace_back(weighted_.size(), 0).begin(),
                           [&](Samples::Cell cell) { return contrasts(cell, j); });
  }
  std::vector<double> sums;
  const auto see_pair = [&](Variable v, std::span<const double> table) {
    double squares = 0;
    for (std::size_t j = 0; j < contrasts.size(); ++j) {
      sums.assign(table.size() / column.num_states, 0);
      for (std::size_t t = 0; t < sums.size(); ++t) {
        for (const std::size_t s : contrasts.states())
          sums[t] += table[t * column.num_states + s] * contrasts(s, j);
      }
      squares += coded.contrasts[v].squared_length(sums);
    }
    bounds_[v] = std::sqrt(squares) / weight_;
  };
  coded.indicators.for_each_pair(target, candidates, see_pair);
}

// Contrasts are orthonormal, so by Bessel's inequality no pull changes by more than the residuals.
void Pulls::follow(const Regression& regression, std::span<const std::uint32_t> row_of) {
  const std::span<const double> weights = coded_->indicators.samples().weights;
  double squares = 0;
  for (std::size_t j = 0; j < residuals_.size(); ++j) {
    const std::vector<float> of_row = regression.residuals(j);
    Buffer<float>& residuals = residuals_[j];
    residuals.swap(change_);
    for (std::size_t i = 0; i < row_of.size(); ++i) residuals[i] = of_row[row_of[i]];
    for (std::size_t i = 0; i < row_of.size(); ++i) {
      change_[i] -= residuals[i];
      weighted_[i] = static_cast<float>(weights[i]) * change_[i];
    }
    squares += dot(weighted_.data(), change_.data(), change_.size());
  }
  for (Variable v = 0; v < bounds_.size(); ++v)
    bounds_[v] += std::sqrt(squares * coded_->indicators.known_weight(v)) / weight_;
  has_moved_ = true;
}

void Pulls::measure(std::span<const Variable> variables, const std::stop_token& stop) {
  if (!has_moved_ || variables.empty()) return;
  const Samples& samples = coded_->indicators.samples();
  for (const Variable v : variables) bounds_[v] = 0;
  for (const Buffer<float>& residuals : residuals_) {
    throw_if_cancelled(stop);
    for (std::size_t i = 0; i < samples.num_rows(); ++i)
      weighted_[i] = static_cast<float>(samples.weights[i]) * residuals[i];
    const std::vector<double> sums = coded_->indicators.sums(variables, weighted_);
    for (std::size_t at = 0; const Variable v : variables) {
      bounds_[v] += coded_->contrasts[v].squared_length({&sums[at], samples.columns[v].num_states});
      at += samples.columns[v].num_states;
    }
  }
  for (const Variable v : variables) bounds_[v] = std::sqrt(bounds_[v]) / weight_;
}

}  // namespace sepset
