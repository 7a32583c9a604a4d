#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace sepset {

// Neighbouring weights.
struct WeightRun {
  std::uint32_t first;
  std::uint32_t size;
};

// One thread's workspace for the three steps of a log-linear model, in which an example's
// log-potentials are a linear map A of the weights.
template <class Scalar>
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // out = A shrink(weights), where shrink moves each weight `threshold` closer to 0.
  virtual void potentials(std::size_t example, std::span<const Scalar> weights, Scalar threshold,
                          std::span<Scalar> out) = 0;

  // Returns log Z, and writes its gradient, the marginals, unless `out` is empty.
  virtual double marginals(std::size_t example, std::span<const Scalar> potentials,
                           std::span<Scalar> out) = 0;

  // weights += scale A^T values
  virtual void adjoint(std::size_t example, std::span<const Scalar> values, Scalar scale,
                       std::span<Scalar> weights) = 0;

  // Lists the potentials that the best assignment selects, in the order of Problem::observed().
  virtual void best(std::size_t example, std::span<const Scalar> potentials,
                    std::vector<std::uint32_t>& selected) = 0;

  // The rest is optional, for speed or precision.

  // weights += A^T values, and appends runs that cover what it changed. They may overlap. Without
  // it, a step of AdaGrad, the perceptron, PA or AROW takes time for every weight.
  virtual void tracked_adjoint(std::size_t example, std::span<const Scalar> values,
                               std::span<Scalar> weights, std::vector<WeightRun>& changed) {
    adjoint(example, values, 1, weights);
    changed.push_back({0, static_cast<std::uint32_t>(weights.size())});
  }

  // Turns `marginals`, which marginals() has just written, into their derivative as the potentials
  // move along `direction`. If it returns false, Newton's method takes differences instead.
  virtual bool differentiate(std::size_t /*example*/, std::span<const Scalar> /*potentials*/,
                             std::span<const Scalar> /*direction*/,
                             std::span<Scalar> /*marginals*/) {
    return false;
  }

  // Hints that an example comes soon, and then that it is about to use these weights.
  virtual void prefetch(std::size_t /*example*/) {}
  virtual void prefetch_weights(std::size_t /*example*/, std::span<const Scalar> /*weights*/) {}
};

// A guess at the Hessian's diagonal for a feature that is observed `count` times, with values whose
// squares sum to `squares`. Frequent features overlap so much that the root of the count serves
// better than the count.
inline float curvature_hint(float count, float squares) {
  return 0.15F * squares / std::sqrt(std::max(count, 1.0F));
}

// Labelled examples, as the optimisers see them. The loss is the sum over examples of
//
//   importance * (log Z - the sum of the observed potentials).
class Problem {
 public:
  // Neighbouring weights that are used about equally often.
  struct Band {
    std::size_t end;  // It begins where the one before ends.
    double uses;      // Of each weight, in one pass over the examples.
  };

  // Estimates for a change of an example's marginals, from which a dual step takes its length.
  struct Change {
    double divergence;      // The symmetric Kullback-Leibler divergence that it spans.
    double squared_counts;  // |A^T change|^2, or 0 if there is no good estimate.
  };

  // Potentials come in rows of `stride`, a padded() size. After `size`, their marginals are 0.
  struct Rows {
    std::size_t size;
    std::size_t stride;
  };

  virtual ~Problem() = default;

  [[nodiscard]] virtual std::size_t num_weights() const = 0;
  [[nodiscard]] virtual std::size_t num_examples() const = 0;
  [[nodiscard]] virtual std::size_t num_potentials(std::size_t example) const = 0;
  [[nodiscard]] virtual Rows rows() const = 0;
  // An example's first so many rows hold the scores of one variable each.
  [[nodiscard]] virtual std::size_t num_variables(std::size_t example) const {
    return num_potentials(example) / rows().stride;
  }
  [[nodiscard]] virtual double importance(std::size_t example) const = 0;
  // The potentials that the example's labels select, each as often as it is selected.
  [[nodiscard]] virtual std::span<const std::uint32_t> observed(std::size_t example) const = 0;
  // If not, the loss is not convex, and marginals() gives it and its gradient for an example that
  // has no observed potentials.
  [[nodiscard]] virtual bool is_fully_observed() const { return true; }
  // Whether A is known to have no negative entry, as iterative scaling needs.
  [[nodiscard]] virtual bool has_nonnegative_features() const { return false; }

  // Hints, which affect the speed of an optimiser and not its answer.
  [[nodiscard]] virtual std::span<const Band> bands() const = 0;
  // A curvature_hint() for each weight.
  [[nodiscard]] virtual std::span<const float> curvature_hints() const = 0;
  [[nodiscard]] virtual Change measure(std::size_t example, std::span<const float> marginals,
                                       std::span<const float> change) const = 0;

  template <class Scalar>
  [[nodiscard]] std::unique_ptr<Evaluator<Scalar>> evaluator() const {
    return make_evaluator(std::type_identity<Scalar>());
  }

 private:
  [[nodiscard]] virtual std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float>) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double>) const = 0;
};

// A measure of the work in one pass.
inline std::size_t total_potentials(const Problem& problem) {
  std::size_t total = 0;
  for (std::size_t e = 0; e < problem.num_examples(); ++e) total += problem.num_potentials(e);
  return total;
}

}  // namespace sepset
