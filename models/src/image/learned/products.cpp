#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learned/products.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "learned/products.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

// Eight rows at a time hide the latency of their sums. A short last block repeats its last row.
template <class T>
HWY_INLINE void add_blocks(const learned::Strided& left, const T* right, T* sum,
                           std::size_t stride) {
  constexpr std::size_t block = 8;
  for (std::size_t first = 0; first < left.rows; first += block) {
    const std::size_t count = std::min(block, left.rows - first);
    const float* rows[block];
    for (std::size_t r = 0; r < block; ++r)
      rows[r] = left.values + (first + std::min(r, count - 1)) * left.row_step;
    for (std::size_t column = 0; column < stride; column += lanes<T>) {
      Vec<T> sums[block];
      for (Vec<T>& part : sums) part = splat<T>(0);
      for (std::size_t k = 0; k < left.columns; ++k) {
        const Vec<T> factors = load(right + k * stride + column);
        for (std::size_t r = 0; r < block; ++r)
          sums[r] = hn::MulAdd(splat<T>(rows[r][k * left.column_step]), factors, sums[r]);
      }
      for (std::size_t r = 0; r < block; ++r) {
        if (r >= count) break;
        T* const to = sum + (first + r) * stride + column;
        store(hn::Add(load(to), sums[r]), to);
      }
    }
  }
}

void add_floats(const learned::Strided& left, const float* right, float* sum, std::size_t stride) {
  add_blocks(left, right, sum, stride);
}

void add_doubles(const learned::Strided& left, const double* right, double* sum,
                 std::size_t stride) {
  add_blocks(left, right, sum, stride);
}

void replace_by_logs(float* values, std::size_t count) {
  for (float* at = values; at < values + count; at += lanes<float>)
    store(hn::Log(Tag<float>(), load(at)), at);
}

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset::learned {

void add_product(const Strided& left, const float* right, float* sum, std::size_t stride) {
  SEPSET_DISPATCH(add_floats)(left, right, sum, stride);
}

void add_product(const Strided& left, const double* right, double* sum, std::size_t stride) {
  SEPSET_DISPATCH(add_doubles)(left, right, sum, stride);
}

void take_logs(float* values, std::size_t count) {
  SEPSET_DISPATCH(replace_by_logs)(values, count);
}

}  // namespace sepset::learned
#endif
