#pragma once

#include <span>
#include <vector>

#include "sepset/learning/chain_weights.hpp"
#include "sepset/learning/contexts/label_contexts.hpp"

namespace sepset {

// Weights as training divides them. A model has the triples among its pairs' transitions instead,
// and the edge attributes in its first table.
struct PartWeights {
  // Of each table, and then those of any edge attributes, as state attributes of the pairs.
  std::vector<ChainWeights> parts;
  std::vector<double> triples;
};

[[nodiscard]] std::vector<ChainWeights> to_tables(const LabelContexts& contexts,
                                                  PartWeights weights);

// The reverse. The tables may lack the last labels and attributes: part k gets `attributes[k]`.
[[nodiscard]] PartWeights to_parts(const LabelContexts& contexts,
                                   std::span<const ChainWeights* const> tables,
                                   std::span<const std::size_t> attributes);

}  // namespace sepset
