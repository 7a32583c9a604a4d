#pragma once

#include "sepset/learning/chain_weights.hpp"
#include "sepset/models/sequence/featurizer.hpp"

namespace sepset {

// Forgets the attributes that have no weight, as most have none after an l1 penalty.
void prune_attributes(Featurizer& featurizer, ChainWeights& weights);

}  // namespace sepset
