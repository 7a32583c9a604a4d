#include "sepset/learning/mapped_problem.hpp"

#include <fmt/core.h>

#include <limits>

#include "sepset/graph/support/error.hpp"
#include "vector_ops.hpp"

namespace sepset {

MappedProblem::MappedProblem(FeatureMap features, std::size_t row_size, std::size_t most_observed)
    : features_(std::move(features)), row_size_(row_size) {
  for (std::size_t e = 0; e + 1 < features_.starts.size(); ++e) {
    const std::size_t size = features_.num_potentials(e);
    if (size <= std::numeric_limits<std::uint32_t>::max()) continue;
    throw Error(fmt::format("example {} needs {} of scores; the limit for one is 17 GB.", e,
                            format_bytes(static_cast<double>(size * sizeof(float)))));
  }
  observed_.reserve(most_observed);
}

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
