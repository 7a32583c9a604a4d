#include "sepset/learning/mapped_problem.hpp"

#include "vector_ops.hpp"

namespace sepset {

MappedProblem::MappedProblem(FeatureMap features, std::size_t row_size)
    : features_(std::move(features)), row_size_(row_size) {}

void MappedProblem::add_example(std::span<const std::uint32_t> observed_potentials,
                                double example_importance) {
  observed_.insert(observed_.end(), observed_potentials.begin(), observed_potentials.end());
  answers_.push_back({observed_.size(), example_importance});
}

Problem::Change MappedProblem::measure(std::size_t example, std::span<const float> marginals,
                                       std::span<const float> change) const {
  return {soft_divergence(marginals.data(), change.data(), change.size()),
          features_.squared_adjoint(example, change.data())};
}

}  // namespace sepset
