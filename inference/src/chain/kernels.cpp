// Compiles the chain kernels for every target, and picks one.

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chain/kernels.cpp"
#include <hwy/foreach_target.h>

#include "chain/beliefs-inl.hpp"
#include "chain/propagation-inl.hpp"

namespace sepset::HWY_NAMESPACE {

template <class T>
constexpr ChainKernels<T> kernels = {
    import_rows<T>, has_transitions<T>, sum_product<T>,    try_sum_product<T>,
    max_product<T>, state_marginals<T>, pair_marginals<T>, successor_probabilities<T>,
    backtrack<T>};

}  // namespace sepset::HWY_NAMESPACE

#if HWY_ONCE
namespace sepset {

template <class T>
const ChainKernels<T>& chain_kernels() {
  static const ChainKernels<T>* const chosen = SEPSET_DISPATCH(kernels<T>);
  return *chosen;
}

template const ChainKernels<float>& chain_kernels();
template const ChainKernels<double>& chain_kernels();

}  // namespace sepset
#endif
