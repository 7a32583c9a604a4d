#pragma once

#include <algorithm>
#include <functional>

#include "sepset/models/sequence/corpus.hpp"

// Parts of a corpus, for cross-validation.
namespace sepset {

// Neighbouring sequences share a document and its rare words, so they are dealt out in runs.
[[nodiscard]] inline std::size_t fold_of(std::size_t sequence, std::size_t sequences,
                                         std::size_t folds) {
  constexpr std::size_t runs_per_fold = 10;
  return sequence / std::max<std::size_t>(sequences / (folds * runs_per_fold), 1) % folds;
}

using SequenceFilter = std::function<bool(std::size_t sequence)>;

// Strings keep their numbers, also those that the part lacks. A document ends where the part leaves
// sequences out.
[[nodiscard]] Corpus part_of(const Corpus& corpus, const SequenceFilter& is_taken);

// The same for the attributes of tokens, in sequences with these starts.
[[nodiscard]] Attributes part_of(const Attributes& attributes, std::span<const std::size_t> starts,
                                 const SequenceFilter& is_taken);

}  // namespace sepset
