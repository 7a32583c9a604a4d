#include <fmt/core.h>

#include "adapters/forwarding.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/adapted_problems.hpp"
#include "vector_ops.hpp"

namespace sepset {
namespace {

// A partly labelled example has no observed potentials. In the place of log Z it gives its loss,
//
//   log Z - log Z',  where Z' sums over the allowed assignments alone,
//
// and in the place of marginals the gradient of that: the marginals less those under Z'.
class PartialProblem final : public ForwardingProblem {
 public:
  PartialProblem(std::unique_ptr<Problem> problem, Labelling labelling)
      : ForwardingProblem(std::move(problem)), labelling_(std::move(labelling)) {
    for (std::size_t e = 0; e < num_examples(); ++e)
      starts_.push_back(starts_[e] + num_variables(e));
    if (starts_.back() != labelling_.set_of.size()) {
      throw Error(fmt::format("{} labels do not fit a problem of {} variables.",
                              labelling_.set_of.size(), starts_.back()));
    }
    is_partial_.resize(num_examples());
    for (std::size_t e = 0; e < num_examples(); ++e) {
      for (std::size_t t = starts_[e]; t < starts_[e + 1]; ++t) {
        if (!labelling_.is_known(t)) is_partial_[e] = true;
      }
    }
  }

  [[nodiscard]] bool is_fully_observed() const override { return false; }
  [[nodiscard]] std::span<const std::uint32_t> observed(std::size_t example) const override {
    return is_partial_[example] ? std::span<const std::uint32_t>() : inner().observed(example);
  }

  // The loss curves about as much as its gradient is large, so that stands in for the marginals,
  // and dual ascent runs without a dual (Shalev-Shwartz, 2016).
  [[nodiscard]] Change measure(std::size_t example, std::span<const float> marginals,
                               std::span<const float> change) const override {
    Change measured = inner().measure(example, marginals, change);
    if (is_partial_[example]) {
      const std::size_t states = num_variables(example) * rows().stride;
      measured.divergence = relative_change(marginals.data(), change.data(), states) / 2;
    }
    return measured;
  }

 private:
  template <class T>
  class PartialEvaluator final : public ForwardingEvaluator<T> {
   public:
    explicit PartialEvaluator(const PartialProblem& problem)
        : ForwardingEvaluator<T>(problem.inner()), problem_(&problem) {}

    double marginals(std::size_t example, std::span<const T> potentials,
                     std::span<T> out) override {
      const double log_partition = this->inner().marginals(example, potentials, out);
      if (!problem_->is_partial_[example]) return log_partition;
      restrict(example, potentials);
      allowed_marginals_.resize(out.size());
      const double log_allowed = this->inner().marginals(example, allowed_, allowed_marginals_);
      add_scaled(T{-1}, allowed_marginals_.data(), out.data(), out.size());
      return log_partition - log_allowed;
    }
    void best(std::size_t example, std::span<const T> potentials,
              std::vector<std::uint32_t>& selected) override {
      this->inner().best(example, potentials, selected);
    }

   private:
    void restrict(std::size_t example, std::span<const T> potentials) {
      const auto [labels, stride] = problem_->rows();
      allowed_.assign(potentials.begin(), potentials.end());
      for (std::size_t t = problem_->starts_[example], at = 0; t < problem_->starts_[example + 1];
           ++t, at += stride) {
        const std::span<const Label> set = problem_->labelling_.possible(t);
        if (set.size() == labels) continue;
        std::fill_n(&allowed_[at], labels, static_cast<T>(forbidden));
        for (const Label j : set) allowed_[at + j] = potentials[at + j];
      }
    }

    const PartialProblem* problem_;
    Buffer<T> allowed_;
    Buffer<T> allowed_marginals_;
  };

  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override {
    return std::make_unique<PartialEvaluator<float>>(*this);
  }
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override {
    return std::make_unique<PartialEvaluator<double>>(*this);
  }

  Labelling labelling_;
  std::vector<std::size_t> starts_ = {0};  // The first position of each example, and the total.
  std::vector<bool> is_partial_;
};

}  // namespace

std::unique_ptr<Problem> with_label_sets(std::unique_ptr<Problem> problem,
                                         const Labelling& labelling) {
  if (!labelling.is_partial()) return problem;
  return std::make_unique<PartialProblem>(std::move(problem), labelling);
}

}  // namespace sepset
