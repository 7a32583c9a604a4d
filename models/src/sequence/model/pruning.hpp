#pragma once

#include "sepset/models/sequence/model.hpp"

namespace sepset {

// Forgets the attributes that have no weight, as most have none after an l1 penalty.
void prune_attributes(SequenceModel::Parts& parts);

}  // namespace sepset
