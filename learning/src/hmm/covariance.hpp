#pragma once

#include <span>
#include <vector>

// The linear algebra of one Gaussian. A covariance is its variances, or a whole matrix.
namespace sepset {

[[nodiscard]] bool is_covariance(std::span<const double> covariance, std::size_t dimensions);

// The lower triangular L with L L' = covariance.
void cholesky(std::span<const double> covariance, std::size_t dimensions, std::span<double> root);

// The inverse of that L. Returns the log of the density at the mean.
double whiten(std::span<const double> covariance, std::size_t dimensions,
              std::span<double> whitener);

// Raises the eigenvalues to 1, in units of the floors. Of the covariances that keep to that bound
// it is the likeliest, so an iteration of EM still cannot lose.
void raise_to_floors(std::span<double> covariance, std::span<const double> floors);

// A Gaussian with a whole matrix, given those coordinates of x that are not NaN.
struct Conditional {
  double log_density = 0;          // Of those coordinates.
  std::vector<double> offset;      // E[x - mean]
  std::vector<double> covariance;  // 0 in their rows and columns.
};

[[nodiscard]] Conditional condition(std::span<const double> mean,
                                    std::span<const double> covariance, std::span<const double> x);

}  // namespace sepset
