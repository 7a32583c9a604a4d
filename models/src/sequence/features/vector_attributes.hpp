#pragma once

#include "sepset/models/sequence/featurizer.hpp"

namespace sepset {

// The names of the attributes that the vectors give: `vector[-1]:7` is component 7 for the word
// before.
[[nodiscard]] StringTable vector_attribute_names(const VectorFeatures& features);

// Appends them to each token's attributes. `ids` has their numbers in the order of the names, or
// StringTable::missing.
void add_vector_attributes(const VectorFeatures& features, const Corpus& corpus,
                           std::span<const StringTable::Id> ids, Attributes& attributes);

}  // namespace sepset
