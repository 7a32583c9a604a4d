#pragma once

#include <cstddef>
#include <string_view>

namespace sepset {

// The instruction sets that kernels are compiled for. The baseline is NEON on 64-bit Arm.
enum class SimdTarget { baseline, sse4, avx2, avx512 };

// The best that this processor runs, at most the one named by the environment variable SEPSET_SIMD.
[[nodiscard]] SimdTarget simd_target();
[[nodiscard]] std::string_view name_of(SimdTarget target);

// The length to which kernels pad a row of `count` numbers: whole vectors of float or double.
[[nodiscard]] std::size_t padded(std::size_t count);

}  // namespace sepset
