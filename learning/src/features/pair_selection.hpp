#pragma once

#include "sepset/learning/attribute_features.hpp"

namespace sepset {

// A row of ChainWeights, and a label that has a weight in it.
struct WeightPair {
  std::uint32_t row;
  std::uint16_t label;
};

// Whether anything but being seen decides which pairs get a weight.
[[nodiscard]] bool needs_selection(const Labelling& labelling,
                                   const AttributeFeatureOptions& options);

// The pairs that get a weight, in order of label. Unseen transitions are left to the caller.
[[nodiscard]] Buffer<WeightPair> select_pairs(const Observations& observations,
                                              const Labelling& labelling, const ChainWeights& shape,
                                              const AttributeFeatureOptions& options);

}  // namespace sepset
