#pragma once

#include <span>

#include "sepset/graph/chain.hpp"

namespace sepset {

// The derivative of a chain's marginals as its scores move along `direction`: their covariance with
// the path's score under `direction`.
//
// `pairs` holds p(y_t = i, y_t+1 = j). `marginals` is laid out as the scores, states first. It
// comes with the state marginals, and leaves with the derivative.
void differentiate_marginals(const BasicChain<double>& direction, std::span<const double> pairs,
                             std::span<double> marginals);

}  // namespace sepset
