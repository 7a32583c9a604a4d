#pragma once

#include <span>

#include "sepset/graph/chain.hpp"
#include "sepset/graph/support/memory.hpp"

// Normalising one position at a time. Rows have padded(num_labels) numbers.
namespace sepset {

// Exact inference on variables without edges, one for each row of scores. Returns the sum of their
// log Z, and writes their marginals unless `out` is empty. Each row needs a finite score.
template <class Scalar>
double softmax_rows(std::span<const Scalar> scores, std::size_t num_labels, std::span<Scalar> out);

// Turns a chain's scores into those of a directed chain, in which
//
//   p(y_t = j | y_t-1 = i) = exp(transition(i, j) + state(t, j)) / Z_t(i).
//
// As log Z_t(i) does not depend on j, it is taken from state(t - 1, i), and a shared transition
// matrix stays shared.
class LocalNormaliser {
 public:
  // Takes the matrix that all chains share, or none if they have their own.
  LocalNormaliser(std::span<const float> transitions, std::size_t num_labels);

  // `states` is the chain's own array. Its start and end scores are left out of the sums.
  void normalise(const BasicChain<float>& chain, std::span<float> states);

 private:
  Buffer<float> peaks_;   // The highest score of the transitions from each label.
  Buffer<float> scaled_;  // exp(transition - peak), as [to][from].
  Buffer<float> scratch_;
};

}  // namespace sepset
