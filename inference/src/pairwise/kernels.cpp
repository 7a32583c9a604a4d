// Compiles the kernels of pairwise graphs for every target, and picks one.

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pairwise/kernels.cpp"
#include <hwy/foreach_target.h>

#include "pairwise/answers-inl.hpp"
#include "pairwise/scores-inl.hpp"
#include "pairwise/sweep-inl.hpp"

namespace sepset::HWY_NAMESPACE {

template <class T>
constexpr pairwise::Kernels<T> pair_kernels = {load_potentials<T>, enter_arithmetic<T>,
                                               sweep_pairs<T>,     add_pair_marginals<T>,
                                               decode_pairs<T>,    add_softmax<T>};

}  // namespace sepset::HWY_NAMESPACE

#if HWY_ONCE
namespace sepset::pairwise {

template <class T>
const Kernels<T>& kernels() {
  static const Kernels<T>* const chosen = SEPSET_DISPATCH(pair_kernels<T>);
  return *chosen;
}

template const Kernels<float>& kernels();
template const Kernels<double>& kernels();

}  // namespace sepset::pairwise
#endif
