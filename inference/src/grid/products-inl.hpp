// Products of a matrix with a row of labels in each lane. This file is compiled once per target.

#if defined(SEPSET_GRID_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_GRID_PRODUCTS_INL
#undef SEPSET_GRID_PRODUCTS_INL
#else
#define SEPSET_GRID_PRODUCTS_INL
#endif

#include "local/rings-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Row `index` of a wide block.
template <class T>
HWY_INLINE Vec<T> get(const T* rows, std::size_t index) {
  return load(rows + index * lanes<T>);
}
template <class T>
HWY_INLINE void put(Vec<T> value, T* rows, std::size_t index) {
  store(value, rows + index * lanes<T>);
}

// Sum-product on logs: many times slower, but nothing underflows.
struct LogSumRing {
  HWY_INLINE static auto from_log(auto x) { return x; }
  HWY_INLINE static auto times(auto a, auto b) { return hn::Add(a, b); }
  template <class V>
  HWY_NOINLINE static V plus(V a, V b) {
    const hn::DFromV<V> tag;
    const V ratio = exp_or_zero(hn::Neg(hn::Abs(hn::Sub(a, b))));
    return hn::Add(hn::Max(a, b), hn::Log(tag, hn::Add(ratio, hn::Set(tag, 1))));
  }
  HWY_INLINE static auto times_plus(auto a, auto b, auto c) { return plus(times(a, b), c); }
};

template <class Ring, class T>
HWY_INLINE Vec<T> ring_zero() {
  if constexpr (std::is_same_v<Ring, LogSumRing>) {
    return splat(std::numeric_limits<T>::lowest() / 4);  // The difference of two -inf is NaN.
  } else {
    return splat(static_cast<T>(Ring::zero));
  }
}

// to(a) = Plus_b kernel(min(|a - b|, band)) (x) from(b), in O(labels * band). What lies outside the
// band is a running sum from each side, so nothing is subtracted and any weight will do.
template <class Ring, class T>
HWY_INLINE void banded_product(std::size_t labels, std::size_t band, auto kernel, const T* from,
                               T* to) {
  Vec<T> outside = ring_zero<Ring, T>();
  for (std::size_t a = 0; a < labels; ++a) {
    if (a >= band) outside = Ring::plus(outside, get(from, a - band));
    put(outside, to, a);
  }
  outside = ring_zero<Ring, T>();
  const Vec<T> same = kernel(0);
  const Vec<T> far = kernel(band);
  for (std::size_t a = labels; a-- > 0;) {
    if (a + band < labels) outside = Ring::plus(outside, get(from, a + band));
    Vec<T> sum = Ring::times(far, Ring::plus(outside, get(to, a)));
    for (std::size_t gap = 1; gap < band; ++gap) {
      if (gap <= a) sum = Ring::times_plus(kernel(gap), get(from, a - gap), sum);
      if (a + gap < labels) sum = Ring::times_plus(kernel(gap), get(from, a + gap), sum);
    }
    put(Ring::times_plus(same, get(from, a), sum), to, a);
  }
}

// to(a) = Plus_b entry(a * labels + b) (x) from(b)
template <class Ring, class T>
HWY_INLINE void dense_product(std::size_t labels, auto entry, const T* from, T* to) {
  for (std::size_t a = 0; a < labels; a += 2) {  // Two sums share their loads.
    const std::size_t next = std::min(a + 1, labels - 1);
    Vec<T> sum = ring_zero<Ring, T>();
    Vec<T> next_sum = sum;
    for (std::size_t b = 0; b < labels; ++b) {
      sum = Ring::times_plus(entry(a * labels + b), get(from, b), sum);
      next_sum = Ring::times_plus(entry(next * labels + b), get(from, b), next_sum);
    }
    put(sum, to, a);
    put(next_sum, to, next);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
