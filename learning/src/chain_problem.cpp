#include "sepset/learning/chain_problem.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "sepset/inference/chain_solver.hpp"
#include "vector_ops.hpp"

namespace sepset {

void Labelling::check(std::span<const std::size_t> starts) const {
  const std::size_t sequences = starts.size() - 1;
  if (sequences == 0) throw Error("there are no sequences to learn from.");
  if (labels.size() != starts.back() || (!importance.empty() && importance.size() != sequences)) {
    throw Error(fmt::format("{} labels and {} importances do not fit {} positions in {} sequences.",
                            labels.size(), importance.size(), starts.back(), sequences));
  }
  for (std::size_t s = 0; s < sequences; ++s) {
    if (starts[s + 1] <= starts[s]) throw Error(fmt::format("sequence {} is empty.", s));
    if (!importance.empty() && !(importance[s] >= 0 && std::isfinite(importance[s]))) {
      throw Error(
          fmt::format("sequence {} has importance {}, which must be finite and not negative.", s,
                      importance[s]));
    }
    for (std::size_t t = starts[s]; t < starts[s + 1]; ++t) {
      if (labels[t] < num_labels) continue;
      throw Error(fmt::format("sequence {} has label {}, but there are only {} labels.", s,
                              labels[t], num_labels));
    }
  }
}

template <class T>
class ChainProblem::ChainEvaluator final : public Evaluator<T> {
 public:
  explicit ChainEvaluator(const ChainProblem& problem) : problem_(&problem) {}

  void potentials(std::size_t example, std::span<const T> weights, T threshold,
                  std::span<T> out) override {
    problem_->features_.apply(example, weights.data(), threshold, out.data());
  }

  double marginals(std::size_t example, std::span<const T> potentials, std::span<T> out) override {
    const FeatureMap& features = problem_->features_;
    const std::size_t length = problem_->length(example);
    const std::size_t num_states = length * features.stride;
    solver_.load({.length = length,
                  .num_labels = problem_->num_labels_,
                  .states = potentials.first(num_states),
                  .transitions = potentials.subspan(num_states),
                  .stride = features.stride});
    if (!out.empty()) {
      solver_.state_marginals(out.first(num_states));
      if (features.shared_weights > 0) {
        solver_.summed_pair_marginals(out.subspan(num_states));
      } else {
        solver_.pair_marginals(out.subspan(num_states));
      }
    }
    return solver_.log_partition();
  }

  void adjoint(std::size_t example, std::span<const T> values, T scale,
               std::span<T> weights) override {
    problem_->features_.add_adjoint(example, values.data(), scale, weights.data());
  }

  void prefetch(std::size_t example) override {
    problem_->features_.prefetch(example);
    const auto selected = problem_->observed(example);
    prefetch_range(selected.data(), selected.data() + selected.size());
  }

  void prefetch_weights(std::size_t example, std::span<const T> weights) override {
    problem_->features_.prefetch_weights(example, weights.data());
  }

 private:
  const ChainProblem* problem_;
  ChainSolver<T> solver_;
};

ChainProblem::ChainProblem(FeatureMap features, std::vector<std::size_t> starts,
                           const Labelling& labelling)
    : features_(std::move(features)),
      starts_(std::move(starts)),
      num_labels_(labelling.num_labels),
      importance_(labelling.importance) {
  labelling.check(starts_);
  const std::size_t stride = features_.stride;
  const std::size_t matrix_step = features_.shared_weights > 0 ? 0 : num_labels_ * stride;
  observed_.resize(2 * starts_.back());
  for (std::size_t s = 0; s < num_examples(); ++s) {
    if (num_potentials(s) > std::numeric_limits<std::uint32_t>::max()) {
      throw Error(
          fmt::format("sequence {} needs {} of scores; the limit for one is 17 GB.", s,
                      format_bytes(static_cast<double>(num_potentials(s) * sizeof(float)))));
    }
    const Label* const labels = &labelling.labels[starts_[s]];
    std::uint32_t* out = &observed_[2 * starts_[s]];
    for (std::size_t t = 0; t < length(s); ++t) {
      *out++ = static_cast<std::uint32_t>(t * stride + labels[t]);
      if (t == 0) continue;
      const std::size_t matrix = length(s) * stride + (t - 1) * matrix_step;
      *out++ = static_cast<std::uint32_t>(matrix + labels[t - 1] * stride + labels[t]);
    }
  }
}

// The divergence is taken position by position, as if the labels were independent.
Problem::Change ChainProblem::measure(std::size_t example, std::span<const float> marginals,
                                      std::span<const float> change) const {
  // In a long sequence the same feature recurs too often for squared_adjoint() to be near.
  constexpr std::size_t longest_estimated = 150;
  return {
      soft_divergence(marginals.data(), change.data(), length(example) * features_.stride),
      length(example) > longest_estimated ? 0 : features_.squared_adjoint(example, change.data())};
}

std::unique_ptr<Evaluator<float>> ChainProblem::make_evaluator(
    std::type_identity<float> /*scalar*/) const {
  return std::make_unique<ChainEvaluator<float>>(*this);
}

std::unique_ptr<Evaluator<double>> ChainProblem::make_evaluator(
    std::type_identity<double> /*scalar*/) const {
  return std::make_unique<ChainEvaluator<double>>(*this);
}

}  // namespace sepset
