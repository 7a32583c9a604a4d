#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace sepset {

// Functions of a variable's state that have mean 0, variance 1 and no correlation under its counts:
// Helmert's contrasts, one fewer than the states that occur. The length of a vector of coefficients
// on them does not depend on how the states are numbered.
class Contrasts {
 public:
  explicit Contrasts(std::span<const double> counts) : num_states_(counts.size()) {
    for (std::size_t state = 0; state < counts.size(); ++state) {
      if (counts[state] > 0) states_.push_back(state);
    }
    values_.resize((num_states_ + 1) * size());
    const double total = std::reduce(counts.begin(), counts.end());
    double before = 0;
    for (std::size_t j = 0; j < size(); ++j) {
      before += counts[states_[j]] / total;
      const double share = counts[states_[j + 1]] / total;
      const double scale = std::sqrt(before * share * (before + share));
      for (std::size_t i = 0; i <= j; ++i) values_[states_[i] * size() + j] = -share / scale;
      values_[states_[j + 1] * size() + j] = before / scale;
    }
  }

  [[nodiscard]] std::size_t size() const { return std::max<std::size_t>(states_.size(), 1) - 1; }
  // Those that occur.
  [[nodiscard]] std::span<const std::size_t> states() const { return states_; }
  // Contrast j of a cell. A missing one gets the mean, 0.
  [[nodiscard]] double operator()(std::size_t cell, std::size_t j) const {
    return values_[std::min(cell, num_states_) * size() + j];
  }
  // Sum_j (Sum_state sums[state] contrast_j(state))^2
  [[nodiscard]] double squared_length(std::span<const double> sums) const {
    double squares = 0;
    double before = 0;
    for (std::size_t j = 0; j < size(); ++j) {
      before += sums[states_[j]];
      const double product =
          before * (*this)(states_[0], j) + sums[states_[j + 1]] * (*this)(states_[j + 1], j);
      squares += product * product;
    }
    return squares;
  }

 private:
  std::size_t num_states_;
  std::vector<std::size_t> states_;
  std::vector<double> values_;
};

}  // namespace sepset
