#pragma once

#include "sepset/learning/problem.hpp"

namespace sepset {

// Passes every question on to another problem, so that an adapter need only say what it changes.
class ForwardingProblem : public Problem {
 public:
  explicit ForwardingProblem(std::unique_ptr<Problem> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] const Problem& inner() const { return *inner_; }

  [[nodiscard]] std::size_t num_weights() const override { return inner_->num_weights(); }
  [[nodiscard]] std::size_t num_examples() const override { return inner_->num_examples(); }
  [[nodiscard]] std::size_t num_potentials(std::size_t example) const override {
    return inner_->num_potentials(example);
  }
  [[nodiscard]] std::size_t num_variables(std::size_t example) const override {
    return inner_->num_variables(example);
  }
  [[nodiscard]] Rows rows() const override { return inner_->rows(); }
  [[nodiscard]] double importance(std::size_t example) const override {
    return inner_->importance(example);
  }
  [[nodiscard]] std::span<const std::uint32_t> observed(std::size_t example) const override {
    return inner_->observed(example);
  }
  [[nodiscard]] bool is_fully_observed() const override { return inner_->is_fully_observed(); }
  [[nodiscard]] bool has_nonnegative_features() const override {
    return inner_->has_nonnegative_features();
  }
  [[nodiscard]] std::span<const Band> bands() const override { return inner_->bands(); }
  [[nodiscard]] std::span<const float> curvature_hints() const override {
    return inner_->curvature_hints();
  }
  [[nodiscard]] Change measure(std::size_t example, std::span<const float> marginals,
                               std::span<const float> change) const override {
    return inner_->measure(example, marginals, change);
  }

 private:
  std::unique_ptr<Problem> inner_;
};

// Passes on the linear map, and leaves inference to the adapter.
template <class T>
class ForwardingEvaluator : public Evaluator<T> {
 public:
  explicit ForwardingEvaluator(const Problem& inner) : inner_(inner.evaluator<T>()) {}

  void potentials(std::size_t example, std::span<const T> weights, T threshold,
                  std::span<T> out) override {
    inner_->potentials(example, weights, threshold, out);
  }
  void adjoint(std::size_t example, std::span<const T> values, T scale,
               std::span<T> weights) override {
    inner_->adjoint(example, values, scale, weights);
  }
  void tracked_adjoint(std::size_t example, std::span<const T> values, std::span<T> weights,
                       std::vector<WeightRun>& changed) override {
    inner_->tracked_adjoint(example, values, weights, changed);
  }
  void prefetch(std::size_t example) override { inner_->prefetch(example); }
  void prefetch_weights(std::size_t example, std::span<const T> weights) override {
    inner_->prefetch_weights(example, weights);
  }

 protected:
  [[nodiscard]] Evaluator<T>& inner() { return *inner_; }

 private:
  std::unique_ptr<Evaluator<T>> inner_;
};

}  // namespace sepset
