#pragma once

#include "learned/plain_problem.hpp"
#include "planes.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/dense_mean_field.hpp"
#include "sepset/models/image/learned/model.hpp"

namespace sepset::learned {

// `scores` is [pixel][label].
[[nodiscard]] DenseResult solve_dense_crf(const DenseCrfWeights& weights, const Planes& colours,
                                          Buffer<float> scores, const ImageLabelOptions& options);

// A lattice of an image's pixels. As kernels are normalised, their weights carry over to them all.
struct DenseExample {
  DenseExample() = default;
  // Takes every `step`-th row and column. `importances` has one for each label.
  DenseExample(std::span<const KernelWidths> kernels, const Planes& colours,
               std::span<const float> all_scores, std::span<const State> all_labels,
               std::span<const double> importances, std::size_t step);

  GridShape shape;
  Buffer<float> scores;
  Assignment truth;           // Void is `unmarked`. Such pixels still pass messages.
  std::vector<float> counts;  // How much each pixel counts in the loss.
  std::vector<GaussianFilter> filters;
};

// The loss of the marginals that mean field reaches, differentiated back through its steps
// (Krähenbühl and Koltun, 2013). With Q the probability of its label, a pixel loses
//
//   -log((Q + floor) / (1 + floor)),
//
// so that a region that is past saving does not weaken the kernels for all the others.
//
// The weights are trust - 1, the biases, and for each kernel a weight for agreeing and the upper
// triangle of a symmetric matrix. An example's potentials are its unary scores and the affinities.
class DenseProblem final : public PlainProblem<DenseProblem> {
 public:
  DenseProblem(std::vector<DenseExample> examples, std::vector<KernelWidths> kernels,
               std::size_t labels)
      : examples_(std::move(examples)), kernels_(std::move(kernels)), labels_(labels) {}

  [[nodiscard]] DenseCrfWeights unpack(std::span<const double> weights) const;

  [[nodiscard]] std::size_t used_weights() const {
    return 1 + labels_ + kernels_.size() * (1 + labels_ * (labels_ + 1) / 2);
  }

  [[nodiscard]] std::size_t num_weights() const override { return padded(used_weights()); }
  [[nodiscard]] std::size_t num_examples() const override { return examples_.size(); }
  [[nodiscard]] std::size_t num_potentials(std::size_t example) const override {
    return examples_[example].scores.size() + kernels_.size() * labels_ * labels_;
  }
  [[nodiscard]] Rows rows() const override { return {labels_, labels_}; }
  [[nodiscard]] double importance(std::size_t /*example*/) const override { return 1; }
  [[nodiscard]] std::span<const std::uint32_t> observed(std::size_t /*example*/) const override {
    return {};
  }
  [[nodiscard]] bool is_fully_observed() const override { return false; }

  template <class T>
  class Steps final : public PlainEvaluator<T> {
   public:
    explicit Steps(const DenseProblem& problem) : problem_(problem) {}
    void potentials(std::size_t example, std::span<const T> weights, T threshold,
                    std::span<T> out) override;
    double marginals(std::size_t example, std::span<const T> potentials, std::span<T> out) override;
    void adjoint(std::size_t example, std::span<const T> values, T scale,
                 std::span<T> weights) override;

   private:
    const DenseProblem& problem_;
  };

 private:
  // Calls visit(weight, affinity, factor) wherever that affinity has a term factor * weight.
  void for_each_term(auto visit) const;

  std::vector<DenseExample> examples_;
  std::vector<KernelWidths> kernels_;
  std::size_t labels_;
};

}  // namespace sepset::learned
