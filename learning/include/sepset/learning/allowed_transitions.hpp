#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "sepset/graph/chain.hpp"

namespace sepset {

// Which labels may begin a sequence, follow one another, and end it.
class AllowedTransitions {
 public:
  // Before a sequence, and after it.
  static constexpr Label boundary = std::numeric_limits<Label>::max();

  AllowedTransitions() = default;  // Allows all.
  AllowedTransitions(std::size_t num_labels, const std::function<bool(Label, Label)>& allows);

  [[nodiscard]] bool allows_all() const { return scores_.empty(); }
  [[nodiscard]] bool allows(Label from, Label to) const {
    return allows_all() || (to == boundary ? ends()[from] : successors(from)[to]) == 0;
  }
  // As a whole sequence.
  [[nodiscard]] bool allows(std::span<const Label> path) const;

  // A score for each label: 0 if it is allowed, and otherwise -inf. Empty if all are allowed.
  [[nodiscard]] std::span<const float> successors(Label from) const {
    return row(from == boundary ? num_labels_ : from);
  }
  [[nodiscard]] std::span<const float> ends() const { return row(num_labels_ + 1); }

  // These add such scores to a row of scores, or to transition matrices with rows of `stride`.
  template <class Scalar>
  void restrict_successors(Label from, Scalar* scores) const {
    add(successors(from), scores);
  }
  template <class Scalar>
  void restrict_ends(Scalar* scores) const {
    add(ends(), scores);
  }
  template <class Scalar>
  void restrict_matrices(std::span<Scalar> matrices, std::size_t stride) const {
    for (std::size_t k = 0; k * stride < matrices.size() && !allows_all(); ++k) {
      add(row(k % num_labels_), &matrices[k * stride]);
    }
  }

 private:
  [[nodiscard]] std::span<const float> row(std::size_t k) const {
    return {scores_.data() + k * num_labels_, num_labels_};
  }
  static void add(std::span<const float> restriction, auto* scores) {
    for (std::size_t j = 0; j < restriction.size(); ++j) scores[j] += restriction[j];
  }

  std::size_t num_labels_ = 0;
  std::vector<float> scores_;  // A row for each label, one for the start and one for the end.
};

}  // namespace sepset
