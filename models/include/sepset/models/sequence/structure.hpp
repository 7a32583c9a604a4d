#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sepset/graph/support/string_table.hpp"
#include "sepset/learning/chain_weights.hpp"

namespace sepset {

// Which labels of a CRF depend on which. docs/text-structures.md describes them.
enum class Structure {
  chain,        // Each on the one before.
  chain2,       // Each on the two before.
  tree,         // Each on that of its head in a dependency tree.
  skip_chain,   // A chain, and links between the repeats of a capitalised word in a document.
  factorial,    // Two chains of labels, joined at each token.
  semi_markov,  // Whole segments, each on the one before.
};

[[nodiscard]] std::string_view name_of(Structure structure);

enum class GraphLoss;  // In learning/graph/training.hpp.

// A setting of 0 stands for the structure's default. One that it does not read must be 0.
struct StructureOptions {
  Structure kind = Structure::chain;
  std::size_t document_length = 0;  // Of a skip-chain: the most sequences in a document.
  std::size_t max_links = 0;        // Of a skip-chain: from a word to its earlier repeats.
  std::size_t max_segment = 0;      // Of a semi-Markov model: the most tokens scored as a whole.
  GraphLoss loss{};                 // By default `automatic`.

  bool operator==(const StructureOptions&) const = default;
};

// Weights that a structure has beside those of the chain, in rows of the same form.
struct WeightGroup {
  std::string name;    // In the plural, as "skip links".
  StringTable labels;  // Its own, which may be pairs of the model's, or types of span.
  // The names of its state attributes. Without them it has the featurizer's state attributes, and
  // either its edge attributes or none.
  std::optional<StringTable> attributes;
  ChainWeights weights;
};

}  // namespace sepset
