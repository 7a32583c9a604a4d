#include "local/acceleration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sepset::local {
namespace {

template <class T>
double dot(const Buffer<T>& a, const Buffer<T>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

// Residuals are taken on this scale, so that a message on its way to -inf does not drown the rest.
template <class T>
T squash(T log_message) {
  return log_message / (3 + std::abs(log_message));
}

}  // namespace

template <class T>
void Acceleration<T>::extrapolate(std::span<T> x) {
  if (point_.empty()) {
    point_.assign(x.begin(), x.end());
    result_ = residual_ = point_;
    return;
  }
  // The first step has none before it, and the changes that it leaves are overwritten unused.
  const std::size_t newest = (steps_ + depth - 1) % depth;
  const std::size_t count = std::min(steps_++, depth);
  result_changes_[newest].resize(x.size());
  residual_changes_[newest].resize(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const T residual = squash(x[i]) - squash(point_[i]);
    result_changes_[newest][i] = x[i] - result_[i];
    residual_changes_[newest][i] = residual - residual_[i];
    result_[i] = x[i];
    residual_[i] = residual;
  }
  Coefficients right_side{};
  for (std::size_t k = 0; k < count; ++k) {
    gram_[newest][k] = gram_[k][newest] = dot(residual_changes_[newest], residual_changes_[k]);
    right_side[k] = dot(residual_changes_[k], residual_);
  }
  const Coefficients mixture = solve(right_side, count);
  constexpr double largest_share = 1e6;  // Beyond it, the mixture is rounding error.
  if (std::ranges::all_of(mixture, [](double share) { return std::abs(share) < largest_share; })) {
    for (std::size_t k = 0; k < count; ++k) {
      const auto share = static_cast<T>(mixture[k]);
      for (std::size_t i = 0; i < x.size(); ++i) x[i] -= share * result_changes_[k][i];
    }
  }
  std::ranges::copy(x, point_.begin());
}

// Gauss-Jordan elimination on the normal equations, with a ridge that keeps them positive definite.
template <class T>
auto Acceleration<T>::solve(Coefficients right_side, std::size_t count) const -> Coefficients {
  auto matrix = gram_;
  for (std::size_t k = 0; k < count; ++k) matrix[k][k] += 1e-10 * matrix[k][k] + 1e-100;
  for (std::size_t pivot = 0; pivot < count; ++pivot) {
    for (std::size_t row = 0; row < count; ++row) {
      if (row == pivot) continue;
      const double ratio = matrix[row][pivot] / matrix[pivot][pivot];
      for (std::size_t k = pivot; k < count; ++k) matrix[row][k] -= ratio * matrix[pivot][k];
      right_side[row] -= ratio * right_side[pivot];
    }
  }
  for (std::size_t k = 0; k < count; ++k) right_side[k] /= matrix[k][k];
  return right_side;
}

template class Acceleration<float>;
template class Acceleration<double>;

}  // namespace sepset::local
