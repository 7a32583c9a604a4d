#pragma once

#include <algorithm>

#include "learned/plain_problem.hpp"
#include "learned/products.hpp"
#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/softmax.hpp"

namespace sepset::learned {

// Pixels of one image that have one label.
struct PixelGroup {
  std::size_t image = 0;
  State label = 0;
  std::size_t rows = 0;
  double importance = 0;   // Of each.
  Buffer<float> features;  // [row][feature]

  static constexpr std::size_t max_rows = 256;  // Then the gradient finds them still in cache.
};

// Logistic regression on dense features. The weights are [feature][padded(labels)].
class CueProblem final : public PlainProblem<CueProblem> {
 public:
  CueProblem(std::vector<const PixelGroup*> groups, std::size_t features, std::size_t labels)
      : groups_(std::move(groups)), features_(features), labels_(labels) {
    for (std::size_t label = 0; label < labels; ++label) {
      for (std::size_t row = 0; row < PixelGroup::max_rows; ++row)
        observed_.push_back(row * stride_ + label);
    }
    std::vector<float> squares(features, 0);
    float rows = 0;
    for (const PixelGroup* group : groups_) {
      for (std::size_t row = 0; row < group->rows; ++row, ++rows) {
        const float* const values = &group->features[row * features];
        for (std::size_t k = 0; k < features; ++k) squares[k] += values[k] * values[k];
      }
    }
    for (const float sum : squares)
      hints_.insert(hints_.end(), stride_, curvature_hint(1, std::max(sum / rows, 1.0F)));
  }

  [[nodiscard]] std::span<const float> curvature_hints() const override { return hints_; }

  [[nodiscard]] std::size_t num_weights() const override { return features_ * stride_; }
  [[nodiscard]] std::size_t num_examples() const override { return groups_.size(); }
  [[nodiscard]] std::size_t num_potentials(std::size_t example) const override {
    return groups_[example]->rows * stride_;
  }
  [[nodiscard]] Rows rows() const override { return {labels_, stride_}; }
  [[nodiscard]] double importance(std::size_t example) const override {
    return groups_[example]->importance;
  }
  [[nodiscard]] std::span<const std::uint32_t> observed(std::size_t example) const override {
    const PixelGroup& group = *groups_[example];
    return std::span(observed_).subspan(group.label * PixelGroup::max_rows, group.rows);
  }

  template <class T>
  class Steps final : public PlainEvaluator<T> {
   public:
    explicit Steps(const CueProblem& problem) : problem_(problem) {}

    void potentials(std::size_t example, std::span<const T> weights, T /*threshold*/,
                    std::span<T> out) override {
      std::ranges::fill(out, 0);
      add_product(problem_.features_of(example), weights.data(), out.data(), problem_.stride_);
    }
    double marginals(std::size_t /*example*/, std::span<const T> potentials,
                     std::span<T> out) override {
      return softmax_rows(potentials, problem_.labels_, out);
    }
    void adjoint(std::size_t example, std::span<const T> values, T scale,
                 std::span<T> weights) override {
      make_room(scaled_, values.size());
      std::ranges::transform(values, scaled_.begin(), [=](T value) { return scale * value; });
      add_product(problem_.features_of(example).transposed(), scaled_.data(), weights.data(),
                  problem_.stride_);
    }

   private:
    const CueProblem& problem_;
    Buffer<T> scaled_;
  };

 private:
  [[nodiscard]] Strided features_of(std::size_t example) const {
    return {groups_[example]->features.data(), groups_[example]->rows, features_, features_};
  }

  std::vector<const PixelGroup*> groups_;
  std::size_t features_;
  std::size_t labels_;
  std::size_t stride_ = padded(labels_);
  std::vector<float> hints_;
  std::vector<std::uint32_t> observed_;  // For each label, its place in every row.
};

}  // namespace sepset::learned
