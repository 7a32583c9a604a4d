#include "graph/label_tally.hpp"

#include <algorithm>

namespace sepset::crf {

LabelTally::LabelTally(const GraphExamples& examples, std::size_t graph,
                       std::span<const Sample> samples)
    : samples_(samples) {
  constexpr std::size_t block = 32;  // Samples, whose digits for one variable fill a cache line.
  const std::size_t count = samples.size();
  if (count < block) return;
  const std::size_t variables = examples.num_variables(graph);
  columns_.resize(variables * count);
  std::vector<const State*> rows;
  for (std::size_t first = 0; first < count; first += block) {
    rows.clear();
    for (const Sample& sample : samples.subspan(first, std::min(block, count - first))) {
      rows.push_back(examples.labels(graph, sample.labelling).data());
    }
    for (std::size_t v = 0; v < variables; ++v) {
      std::uint16_t* digit = &columns_[v * count + first];
      for (const State* const row : rows) *digit++ = static_cast<std::uint16_t>(row[v] + 1);
    }
  }
  // A hidden variable's digit has wrapped round to 0, which is not spent on one that never is.
  for (std::size_t v = 0; v < variables; ++v) {
    const std::span column(&columns_[v * count], count);
    std::uint16_t least = column[0];
    std::uint16_t most = 0;
    for (const std::uint16_t digit : column) {
      least = std::min(least, digit);
      most = std::max(most, digit);
    }
    for (std::uint16_t& digit : column) digit -= least;
    radices_.push_back(most - least + 1);
  }
  codes_.resize(count);
  sample_with_.resize(std::min<std::size_t>(1U << 22, 16 * count));
  shares_ = RowCounts(sample_with_.size());
}

std::span<const Sample> LabelTally::merge(std::span<const Variable> variables) {
  double joint_states = 1;
  for (const Variable v : variables) joint_states *= radices_[v];
  if (joint_states > static_cast<double>(sample_with_.size())) return samples_;

  std::ranges::fill(codes_, 0);
  for (const Variable v : variables) {
    const std::uint16_t* digit = &columns_[v * codes_.size()];
    for (const std::uint32_t radix = radices_[v]; std::uint32_t& code : codes_)
      code = code * radix + *digit++;
  }
  for (std::uint32_t k = 0; k < codes_.size(); ++k) {
    shares_.add(codes_[k], samples_[k].share);
    sample_with_[codes_[k]] = k;
  }
  merged_.clear();
  shares_.drain(0, [&](std::uint32_t code, double share) {
    merged_.push_back({samples_[sample_with_[code]].labelling, share});
  });
  return merged_;
}

}  // namespace sepset::crf
