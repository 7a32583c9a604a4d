#include "sepset/learning/softmax_problem.hpp"

#include <algorithm>
#include <numeric>

#include "sepset/inference/softmax.hpp"

namespace sepset {

template <class T>
class SoftmaxProblem::SoftmaxEvaluator final : public MappedEvaluator<T> {
 public:
  explicit SoftmaxEvaluator(const SoftmaxProblem& problem)
      : MappedEvaluator<T>(problem), problem_(&problem), rows_(problem.rows()) {}

  double marginals(std::size_t example, std::span<const T> potentials, std::span<T> out) override {
    return softmax_rows(restricted(example, potentials), rows_.size, out);
  }

  void best(std::size_t example, std::span<const T> potentials,
            std::vector<std::uint32_t>& selected) override {
    const std::span<const T> scores = restricted(example, potentials);
    selected.clear();
    for (std::size_t at = 0; at < scores.size(); at += rows_.stride) {
      const auto highest = std::ranges::max_element(scores.subspan(at, rows_.size));
      selected.push_back(static_cast<std::uint32_t>(highest - scores.begin()));
    }
  }

  // dp(j) = p(j) (direction(j) - Sum_k p(k) direction(k))
  bool differentiate(std::size_t /*example*/, std::span<const T> /*potentials*/,
                     std::span<const T> direction, std::span<T> marginals) override {
    for (std::size_t at = 0; at < marginals.size(); at += rows_.stride) {
      const std::span<T> row = marginals.subspan(at, rows_.size);
      const T mean = std::transform_reduce(row.begin(), row.end(), &direction[at], T{0});
      for (std::size_t j = 0; j < row.size(); ++j) row[j] *= direction[at + j] - mean;
    }
    return true;
  }

 private:
  // The optimisers multiply potentials by marginals, and so must not see -inf.
  std::span<const T> restricted(std::size_t example, std::span<const T> potentials) {
    if (problem_->allowed_.allows_all()) return potentials;
    copy_.assign(potentials.begin(), potentials.end());
    const Label* previous = &problem_->previous_[problem_->features().starts[example].row];
    for (std::size_t at = 0; at < copy_.size(); at += rows_.stride) {
      problem_->allowed_.restrict_successors(*previous++, &copy_[at]);
    }
    return copy_;
  }

  const SoftmaxProblem* problem_;
  Rows rows_;
  Buffer<T> copy_;
};

SoftmaxProblem::SoftmaxProblem(FeatureMap features, std::span<const std::size_t> starts,
                               const Labelling& labelling, AllowedTransitions allowed)
    : MappedProblem(std::move(features), labelling.num_labels, labelling.labels.size()),
      allowed_(std::move(allowed)) {
  constexpr std::size_t longest_example = 64;
  labelling.check(starts, allowed_);
  if (!allowed_.allows_all()) previous_ = labelling.previous_labels(starts);
  features_.split_examples(longest_example);
  std::vector<std::uint32_t> selected;
  for (std::size_t e = 0, sequence = 0; e + 1 < features_.starts.size(); ++e) {
    const std::size_t first = features_.starts[e].row;
    if (first == starts[sequence + 1]) ++sequence;
    selected.resize(features_.starts[e + 1].row - first);
    for (std::size_t t = 0; t < selected.size(); ++t) {
      selected[t] = static_cast<std::uint32_t>(t * features_.stride + labelling.labels[first + t]);
    }
    add_example(selected, labelling.importance_of(sequence));
  }
}

std::unique_ptr<Evaluator<float>> SoftmaxProblem::make_evaluator(
    std::type_identity<float> /*scalar*/) const {
  return std::make_unique<SoftmaxEvaluator<float>>(*this);
}

std::unique_ptr<Evaluator<double>> SoftmaxProblem::make_evaluator(
    std::type_identity<double> /*scalar*/) const {
  return std::make_unique<SoftmaxEvaluator<double>>(*this);
}

}  // namespace sepset
