#include "hmm/covariance.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace sepset {
namespace {

using Matrix = Eigen::MatrixXd;

const double log_two_pi = std::log(2 * std::numbers::pi);

// Eigen's columns are our rows.
template <class T>
auto transposed(std::span<T> numbers, std::size_t dimensions) {
  using Mapped = std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>;
  const auto size = static_cast<Eigen::Index>(dimensions);
  return Eigen::Map<Mapped>(numbers.data(), size, size);
}

}  // namespace

bool is_covariance(std::span<const double> covariance, std::size_t dimensions) {
  if (covariance.size() == dimensions)
    return std::ranges::min(covariance) >= std::numeric_limits<double>::min();
  const Matrix matrix = transposed(covariance, dimensions);
  return matrix.isApprox(matrix.transpose(), 1e-6) && matrix.llt().info() == Eigen::Success;
}

void cholesky(std::span<const double> covariance, std::size_t dimensions, std::span<double> root) {
  if (covariance.size() == dimensions) {
    std::ranges::transform(covariance, root.begin(), [](double x) { return std::sqrt(x); });
  } else {
    transposed(root, dimensions) = Matrix(transposed(covariance, dimensions)).llt().matrixU();
  }
}

double whiten(std::span<const double> covariance, std::size_t dimensions,
              std::span<double> whitener) {
  cholesky(covariance, dimensions, whitener);
  const bool is_matrix = covariance.size() > dimensions;
  if (is_matrix) {
    auto upper = transposed(whitener, dimensions);
    Matrix inverse = Matrix::Identity(upper.rows(), upper.cols());
    upper.triangularView<Eigen::Upper>().solveInPlace(inverse);
    upper = inverse;
  } else {
    for (double& entry : whitener) entry = 1 / entry;
  }
  double log_peak = 0;
  for (std::size_t d = 0; d < dimensions; ++d)
    log_peak += std::log(whitener[is_matrix ? d * dimensions + d : d]) - log_two_pi / 2;
  return log_peak;
}

void raise_to_floors(std::span<double> covariance, std::span<const double> floors) {
  if (covariance.size() == floors.size()) {
    for (std::size_t d = 0; d < floors.size(); ++d)
      covariance[d] = std::max(covariance[d], floors[d]);
    return;
  }
  auto matrix = transposed(covariance, floors.size());
  const Eigen::VectorXd roots = Eigen::VectorXd::Map(floors.data(), matrix.rows()).cwiseSqrt();
  const Matrix units = roots * roots.transpose();
  const Eigen::SelfAdjointEigenSolver<Matrix> eigen(Matrix(matrix.cwiseQuotient(units)));
  const Matrix& vectors = eigen.eigenvectors();
  for (Eigen::Index k = 0; k < matrix.rows() && eigen.eigenvalues()[k] < 1; ++k) {
    const Matrix direction = vectors.col(k) * vectors.col(k).transpose();
    matrix += (1 - eigen.eigenvalues()[k]) * direction.cwiseProduct(units);
  }
}

// One observed coordinate after another, as in a Kalman filter.
Conditional condition(std::span<const double> mean, std::span<const double> covariance,
                      std::span<const double> x) {
  const std::size_t size = x.size();
  Conditional given{0, std::vector<double>(size), {covariance.begin(), covariance.end()}};
  std::vector<double> row(size);
  for (std::size_t d = 0; d < size; ++d) {
    if (std::isnan(x[d])) continue;
    std::copy_n(&given.covariance[d * size], size, row.begin());
    const double surprise = x[d] - mean[d] - given.offset[d];
    given.log_density -= (log_two_pi + std::log(row[d]) + surprise * (surprise / row[d])) / 2;
    for (std::size_t i = 0; i < size; ++i) {
      const double gain = row[i] / row[d];
      given.offset[i] += gain * surprise;
      for (std::size_t j = 0; j < size; ++j) given.covariance[i * size + j] -= gain * row[j];
    }
  }
  return given;
}

}  // namespace sepset
