#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sepset/learning/chain_problem.hpp"

namespace sepset {

struct LabelPair {
  Label first;
  Label second;

  auto operator<=>(const LabelPair&) const = default;
};

// How labels fall into segments.
struct Segmentation {
  std::vector<std::uint32_t> types;  // Of each label.
  std::vector<bool> joins;           // [label][next label]: whether they are of one segment.
  // For each type, the most positions that are scored as a whole. A segment may be longer, and then
  // has only the scores of its positions.
  std::vector<std::size_t> longest;

  [[nodiscard]] bool empty() const { return types.empty(); }
  [[nodiscard]] bool continues(Label label, Label next) const {
    return !empty() && joins[label * types.size() + next];
  }
  [[nodiscard]] std::size_t longest_of_all() const;
};

// What a chain model remembers at each position beside the label.
struct ContextShape {
  std::size_t num_labels = 0;
  // For these, the label before. Any other pair is possible too, and is scored as in a plain chain.
  std::vector<LabelPair> pairs;
  bool has_triples = false;  // Whether one of the pairs has a weight for following another.
  Segmentation segments;     // Unless empty, how long the segment is so far, and whether it ends.
};

// The most frequent pairs: at least those that cover `share` of all that are seen, but no more than
// `most`. They are in an order that is fast to solve.
[[nodiscard]] std::vector<LabelPair> frequent_pairs(const Labelling& labelling,
                                                    std::span<const std::size_t> starts,
                                                    std::size_t most, double share = 1);

// For each type, the length within which that share of its segments stays, from 1 to `limit`.
[[nodiscard]] std::vector<std::size_t> usual_lengths(const Segmentation& segments,
                                                     const Labelling& labelling,
                                                     std::span<const std::size_t> starts,
                                                     double share, std::size_t limit);

// Calls visit(sequence, begin, end) for each segment whose labels, and those beside it, are known.
void for_each_segment(const Segmentation& segments, const Labelling& labelling,
                      std::span<const std::size_t> starts, auto visit) {
  const std::vector<Label>& labels = labelling.labels;
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    for (std::size_t begin = starts[s], end = begin + 1; begin < starts[s + 1]; begin = end++) {
      while (end < starts[s + 1] && segments.continues(labels[end - 1], labels[end])) ++end;
      bool is_known = labelling.importance_of(s) > 0;
      for (std::size_t t = begin == starts[s] ? begin : begin - 1; t <= end; ++t)
        is_known = is_known && (t == starts[s + 1] || labelling.is_known(t));
      if (is_known) visit(s, begin, end);
    }
  }
}

}  // namespace sepset
