#include "sepset/learning/allowed_transitions.hpp"

#include <algorithm>

#include "sepset/graph/support/memory.hpp"

namespace sepset {

AllowedTransitions::AllowedTransitions(std::size_t num_labels,
                                       const std::function<bool(Label, Label)>& allows)
    : num_labels_(num_labels) {
  require_memory(static_cast<double>((num_labels + 2) * num_labels * sizeof(float)),
                 "the allowed transitions");
  scores_.reserve((num_labels + 2) * num_labels);
  const auto append = [&](Label from, Label to) {
    scores_.push_back(allows(from, to) ? 0.0F : static_cast<float>(forbidden));
  };
  for (Label from = 0; from < num_labels; ++from) {
    for (Label to = 0; to < num_labels; ++to) append(from, to);
  }
  for (Label to = 0; to < num_labels; ++to) append(boundary, to);
  for (Label from = 0; from < num_labels; ++from) append(from, boundary);
  if (std::ranges::all_of(scores_, [](float score) { return score == 0; })) *this = {};
}

bool AllowedTransitions::allows(std::span<const Label> path) const {
  if (allows_all() || path.empty()) return true;
  const auto is_forbidden = [&](Label from, Label to) { return !allows(from, to); };
  return allows(boundary, path.front()) && allows(path.back(), boundary) &&
         std::ranges::adjacent_find(path, is_forbidden) == path.end();
}

}  // namespace sepset
