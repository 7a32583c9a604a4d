#pragma once

#include "sepset/graph/support/random.hpp"
#include "sepset/learning/hmm/parameters.hpp"

namespace sepset {

// Of each dimension, over the values that are present. A variance of 0 is given as 1.
struct DataSpread {
  std::vector<double> means;
  std::vector<double> variances;
};

[[nodiscard]] DataSpread spread_of(const HmmObservations& observations);

// Whether draw_starting_values() has anything to draw at random.
[[nodiscard]] bool leaves_a_choice(const HmmParameters& given);

// Fills the arrays that are empty.
[[nodiscard]] HmmParameters draw_starting_values(HmmParameters given,
                                                 const HmmObservations& observations,
                                                 const DataSpread& spread, Random& random);

}  // namespace sepset
