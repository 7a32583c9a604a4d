#include "sepset/graph/support/simd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr std::array<std::string_view, 4> target_names = {"baseline", "sse4", "avx2", "avx512"};

SimdTarget best_supported() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2")) return SimdTarget::baseline;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return SimdTarget::sse4;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? SimdTarget::avx512 : SimdTarget::avx2;
#else
  return SimdTarget::baseline;
#endif
}

// Flags such as -march=native make Highway leave out the targets below them.
constexpr SimdTarget lowest_compiled =
#if defined(__AVX512VL__) && defined(__AVX512DQ__) && defined(__AVX512BW__)
    SimdTarget::avx512;
#elif defined(__AVX2__)
    SimdTarget::avx2;
#else
    SimdTarget::baseline;
#endif

SimdTarget highest_allowed() {
  const char* const name = std::getenv("SEPSET_SIMD");  // NOLINT(concurrency-mt-unsafe)
  if (name == nullptr || *name == '\0') return SimdTarget::avx512;
  const auto* const found = std::ranges::find(target_names, ascii_lower(name));
  if (found == target_names.end()) {
    throw Error(fmt::format("SEPSET_SIMD is {}, but must be one of {}.", in_quotes(name),
                            fmt::join(target_names, ", ")));
  }
  return static_cast<SimdTarget>(found - target_names.begin());
}

}  // namespace

SimdTarget simd_target() {
  static const SimdTarget target =
      std::max(lowest_compiled, std::min(best_supported(), highest_allowed()));
  return target;
}

std::string_view name_of(SimdTarget target) {
  return target_names[static_cast<std::size_t>(target)];
}

std::size_t padded(std::size_t count) {
  constexpr std::array<std::size_t, 4> floats_per_vector = {4, 4, 8, 16};
  const std::size_t width = floats_per_vector[static_cast<std::size_t>(simd_target())];
  return (count + width - 1) & ~(width - 1);
}

}  // namespace sepset
