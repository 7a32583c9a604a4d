// Pieces that Highway kernels share. Like them, this file is compiled once per target.

#if defined(SEPSET_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_SIMD_INL
#undef SEPSET_SIMD_INL
#else
#define SEPSET_SIMD_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <limits>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr std::size_t lanes = hn::MaxLanes(Tag<T>());
template <class T>
constexpr T infinity = std::numeric_limits<T>::infinity();

template <class T>
HWY_INLINE Vec<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE void store(Vec<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}
template <class T>
HWY_INLINE Vec<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}
template <class V>
HWY_INLINE auto lane_sum(V v) {
  return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), v));
}
template <class V>
HWY_INLINE auto lane_max(V v) {
  return hn::GetLane(hn::MaxOfLanes(hn::DFromV<V>(), v));
}

// exp(x) for x that is not large. It is 0 wherever the result would be subnormal, and for -inf.
template <class V>
HWY_INLINE V exp_or_zero(V x) {
  using T = hn::TFromV<V>;
  const V lowest = splat<T>(std::is_same_v<T, float> ? -87 : -705);
  return hn::IfThenElseZero(hn::Gt(x, lowest), hn::Exp(Tag<T>(), hn::Max(x, lowest)));
}

// Moves x toward 0 by `threshold`, and no further.
template <class V>
HWY_INLINE V shrink(V x, hn::TFromV<V> threshold) {
  const hn::DFromV<V> tag;
  return hn::Sub(x, hn::Min(hn::Max(x, hn::Set(tag, -threshold)), hn::Set(tag, threshold)));
}

template <std::size_t N>
using Count = std::integral_constant<std::size_t, N>;

// Covers a padded row with blocks of up to four vectors, calling block(offset, Count<vectors>).
// As the count is a constant, a block's sums can stay in registers.
template <class T, class Block>
HWY_INLINE void for_each_block(std::size_t stride, Block block) {
  std::size_t offset = 0;
  for (; offset + 4 * lanes<T> <= stride; offset += 4 * lanes<T>) block(offset, Count<4>());
  const std::size_t rest = (stride - offset) / lanes<T>;
  if (rest == 3) block(offset, Count<3>());
  if (rest == 2) block(offset, Count<2>());
  if (rest == 1) block(offset, Count<1>());
}

// Calls kernel(stride), as a constant if a row is at most four vectors: the loops along a row then
// unroll away.
template <class T, class Kernel>
HWY_INLINE auto with_stride(std::size_t stride, Kernel kernel) {
  switch (stride / lanes<T>) {
    case 1:
      return kernel(Count<lanes<T>>());
    case 2:
      return kernel(Count<2 * lanes<T>>());
    case 3:
      return kernel(Count<3 * lanes<T>>());
    case 4:
      return kernel(Count<4 * lanes<T>>());
    default:
      return kernel(stride);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
