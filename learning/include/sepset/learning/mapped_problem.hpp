#pragma once

#include <vector>

#include "sepset/learning/feature_map.hpp"
#include "sepset/learning/problem.hpp"

namespace sepset {

// A problem whose potentials come from a FeatureMap. A model that derives from it says which
// potentials are observed, and its MappedEvaluator says how they are normalised.
class MappedProblem : public Problem {
 public:
  [[nodiscard]] const FeatureMap& features() const { return features_; }

  [[nodiscard]] std::size_t num_weights() const override { return features_.num_weights; }
  [[nodiscard]] std::size_t num_examples() const override { return answers_.size() - 1; }
  [[nodiscard]] std::size_t num_potentials(std::size_t example) const override {
    return features_.num_potentials(example);
  }
  [[nodiscard]] Rows rows() const override { return {row_size_, features_.stride}; }
  [[nodiscard]] double importance(std::size_t example) const override {
    return answers_[example + 1].importance;
  }
  [[nodiscard]] std::span<const std::uint32_t> observed(std::size_t example) const override {
    return {observed_.data() + answers_[example].end, observed_.data() + answers_[example + 1].end};
  }
  [[nodiscard]] bool has_nonnegative_features() const override {
    return features_.is_nonnegative();
  }
  [[nodiscard]] std::span<const Band> bands() const override { return features_.bands; }
  [[nodiscard]] std::span<const float> curvature_hints() const override {
    return features_.curvature_hints;
  }
  // As if each row of potentials were a variable, independent of the others.
  [[nodiscard]] Change measure(std::size_t example, std::span<const float> marginals,
                               std::span<const float> change) const override;

 protected:
  // The first `row_size` potentials of each row are in use. `most_observed`, for all examples
  // together, only reserves memory.
  MappedProblem(FeatureMap features, std::size_t row_size, std::size_t most_observed = 0);

  // To be called for each example of the map, in order.
  void add_example(std::span<const std::uint32_t> observed_potentials, double example_importance);

  FeatureMap features_;

 private:
  struct Answer {
    std::size_t end = 0;  // In observed_.
    double importance = 1;
  };

  std::size_t row_size_;
  std::vector<Answer> answers_ = {{}};
  Buffer<std::uint32_t> observed_;
};

// Leaves marginals() and best() to the model.
template <class T>
class MappedEvaluator : public Evaluator<T> {
 public:
  explicit MappedEvaluator(const MappedProblem& problem) : mapped_(&problem) {}

  void potentials(std::size_t example, std::span<const T> weights, T threshold,
                  std::span<T> out) override {
    mapped_->features().apply(example, weights.data(), threshold, out.data());
  }
  void adjoint(std::size_t example, std::span<const T> values, T scale,
               std::span<T> weights) override {
    mapped_->features().add_adjoint(example, values.data(), scale, weights.data());
  }
  void tracked_adjoint(std::size_t example, std::span<const T> values, std::span<T> weights,
                       std::vector<WeightRun>& changed) override {
    mapped_->features().add_tracked_adjoint(example, values.data(), weights.data(), changed);
  }
  void prefetch(std::size_t example) override {
    mapped_->features().prefetch(example);
    const auto selected = mapped_->observed(example);
    prefetch_range(selected.data(), selected.data() + selected.size());
  }
  void prefetch_weights(std::size_t example, std::span<const T> weights) override {
    mapped_->features().prefetch_weights(example, weights.data());
  }

 private:
  const MappedProblem* mapped_;
};

}  // namespace sepset
