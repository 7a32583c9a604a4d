#include <fmt/core.h>

#include <tuple>

#include "adapters/forwarding.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/adapted_problems.hpp"
#include "vector_ops.hpp"

namespace sepset {
namespace {

// The offsets join in only during inference, so the potentials stay linear in the weights. The
// observed ones are taken from log Z, which leaves the loss that of the shifted model.
class OffsetProblem final : public ForwardingProblem {
 public:
  OffsetProblem(std::unique_ptr<Problem> problem, Offsets offsets)
      : ForwardingProblem(std::move(problem)), labels_(std::move(offsets.labels)) {
    std::get<Buffer<float>>(weights_).assign(offsets.weights.begin(), offsets.weights.end());
    std::get<Buffer<double>>(weights_) = std::move(offsets.weights);
  }

 private:
  template <class T>
  class OffsetEvaluator final : public ForwardingEvaluator<T> {
   public:
    explicit OffsetEvaluator(const OffsetProblem& problem)
        : ForwardingEvaluator<T>(problem.inner()), problem_(&problem) {}

    double marginals(std::size_t example, std::span<const T> potentials,
                     std::span<T> out) override {
      const double observed = shift(example, potentials);
      return this->inner().marginals(example, shifted_, out) - observed;
    }
    void best(std::size_t example, std::span<const T> potentials,
              std::vector<std::uint32_t>& selected) override {
      shift(example, potentials);
      this->inner().best(example, shifted_, selected);
    }
    bool differentiate(std::size_t example, std::span<const T> /*potentials*/,
                       std::span<const T> direction, std::span<T> marginals) override {
      return this->inner().differentiate(example, shifted_, direction, marginals);
    }

   private:
    // Returns the sum of the observed offsets.
    double shift(std::size_t example, std::span<const T> potentials) {
      shifted_.resize(potentials.size());
      if (const auto& weights = std::get<Buffer<T>>(problem_->weights_); weights.empty()) {
        std::ranges::fill(shifted_, 0);
      } else {
        this->inner().potentials(example, weights, 0, shifted_);
      }
      const std::vector<double>& labels = problem_->labels_;
      const std::size_t stride = problem_->rows().stride;
      for (std::size_t at = 0, end = problem_->num_variables(example) * stride; at < end;
           at += stride) {
        for (std::size_t j = 0; j < labels.size(); ++j)
          shifted_[at + j] += static_cast<T>(labels[j]);
      }
      double observed = 0;
      for (const std::uint32_t selected : problem_->observed(example)) {
        observed += shifted_[selected];
      }
      add_scaled(T{1}, potentials.data(), shifted_.data(), shifted_.size());
      return observed;
    }

    const OffsetProblem* problem_;
    Buffer<T> shifted_;
  };

  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override {
    return std::make_unique<OffsetEvaluator<float>>(*this);
  }
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override {
    return std::make_unique<OffsetEvaluator<double>>(*this);
  }

  std::tuple<Buffer<float>, Buffer<double>> weights_;
  std::vector<double> labels_;
};

}  // namespace

std::unique_ptr<Problem> with_offsets(std::unique_ptr<Problem> problem, Offsets offsets) {
  const auto& [weights, labels] = offsets;
  if (weights.empty() && labels.empty()) return problem;
  if ((!weights.empty() && weights.size() != problem->num_weights()) ||
      (!labels.empty() && labels.size() != problem->rows().size)) {
    throw Error(fmt::format("offsets for {} weights and {} labels do not fit {} and {}.",
                            weights.size(), labels.size(), problem->num_weights(),
                            problem->rows().size));
  }
  return std::make_unique<OffsetProblem>(std::move(problem), std::move(offsets));
}

}  // namespace sepset
