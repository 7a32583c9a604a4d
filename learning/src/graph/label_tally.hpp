#pragma once

#include <span>
#include <vector>

#include "features/row_counts.hpp"
#include "sepset/learning/graph/examples.hpp"

namespace sepset::crf {

// A labelling that stands for others too.
struct Sample {
  std::size_t labelling;
  double share;  // Above 0.
};

// Merges the samples of one graph that agree on a few variables, hidden ones included.
class LabelTally {
 public:
  // The samples must outlive it.
  LabelTally(const GraphExamples& examples, std::size_t graph, std::span<const Sample> samples);

  // Valid until the next call. Where merging would not pay, these are the samples themselves.
  [[nodiscard]] std::span<const Sample> on(std::span<const Variable> variables) {
    return columns_.empty() ? samples_ : merge(variables);
  }

 private:
  std::span<const Sample> merge(std::span<const Variable> variables);

  std::span<const Sample> samples_;
  Buffer<std::uint16_t> columns_;  // For each variable, a digit for its label in each sample.
  std::vector<std::uint32_t> radices_;
  Buffer<std::uint32_t> codes_;  // Of each sample's joint state.
  Buffer<std::uint32_t> sample_with_;
  RowCounts shares_{0};
  std::vector<Sample> merged_;
};

}  // namespace sepset::crf
