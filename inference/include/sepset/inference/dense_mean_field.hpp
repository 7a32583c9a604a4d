#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "sepset/graph/dense_field.hpp"
#include "sepset/graph/grid/pixel_marginals.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/gaussian_filter.hpp"

// Mean field on a fully connected field (Krähenbühl and Koltun, 2011). Q starts as the softmax of
// minus the unary costs. Then all pixels are updated together:
//
//   Q_p(a) ~ exp(-unary(p, a) - Sum_terms weight Sum_b V(a, b) Sum_q K_pq Q_q(b))
namespace sepset {

struct DenseOptions {
  Budget budget;
  std::size_t max_iterations = 5;
  // Converged when no probability changes by more. With 0 the change is not measured, which is
  // faster, and every iteration is run.
  double tolerance = 0;
  bool marginals = true;  // Or only the labels.
  // One for each term, built with the same number of threads, to save building them again.
  std::span<const GaussianFilter> filters;
  std::function<void(std::size_t iterations)> progress;  // After each iteration.
};

struct DenseResult {
  Assignment labels;  // The likeliest of each pixel; the lowest, in a tie.
  PixelMarginals marginals;
  bool converged = false;
  std::size_t iterations = 0;
};

[[nodiscard]] DenseResult mean_field(const DenseField& field, const DenseOptions& options = {});

// The same, a step at a time. It keeps no view of the field.
class DenseMeanField {
 public:
  // Of the options, it reads the filters and the budget's threads and memory. Throws OverBudget if
  // that memory is too little.
  explicit DenseMeanField(const DenseField& field, const DenseOptions& options = {});
  DenseMeanField(DenseMeanField&&) noexcept;
  DenseMeanField& operator=(DenseMeanField&&) noexcept;
  ~DenseMeanField();

  void step();

  [[nodiscard]] Assignment labels() const;
  [[nodiscard]] PixelMarginals marginals() const;
  // The mean energy under Q, less the entropy of Q. That is KL(Q || p) - log Z.
  [[nodiscard]] double free_energy() const;

 private:
  friend DenseResult mean_field(const DenseField& field, const DenseOptions& options);
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace sepset
