#pragma once

// For sources that hold Highway kernels; include it before any Highway header.
//
// Highway compiles the kernels, but the choice among them is simd_target()'s: loading Highway's
// own run-time library costs 4 ms, as long as it takes to tag a thousand sentences.

#define HWY_DISABLE_PCLMUL_AES
// Kernels keep vectors in arrays, which targets with vectors of unknown size do not allow.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include "sepset/graph/support/simd.hpp"

// A pointer to the best compiled version of `function`.
#ifdef __x86_64__
#define SEPSET_DISPATCH(function)                                                    \
  ::sepset::choose_kernel(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), \
                          HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))
#else
#define SEPSET_DISPATCH(function) (&HWY_STATIC_DISPATCH(function))
#endif

namespace sepset {

// A version is null if the compiler's flags already imply a better one.
template <class Kernel>
Kernel choose_kernel(Kernel baseline, auto sse4, auto avx2, auto avx512) {
  const Kernel versions[] = {baseline, sse4, avx2, avx512};
  const Kernel chosen = versions[static_cast<int>(simd_target())];
  return chosen != nullptr ? chosen : baseline;
}

}  // namespace sepset
