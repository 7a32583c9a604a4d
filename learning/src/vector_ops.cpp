#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector_ops.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <numbers>

#include "sepset/graph/support/simd-inl.hpp"
#include "vector_ops.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Sum_j a(j) b(j), where a and b give a vector for each offset. Short runs are summed in T, and the
// runs in double.
template <class T>
HWY_INLINE double sum_of_products(std::size_t size, auto a, auto b) {
  constexpr std::size_t run = 128 * lanes<T>;
  double total = 0;
  for (std::size_t j = 0; j < size;) {
    const std::size_t end = std::min(j + run, size);
    Vec<T> sums[4] = {splat<T>(0), splat<T>(0), splat<T>(0), splat<T>(0)};
    while (j + 4 * lanes<T> <= end) {
      for (auto& sum : sums) {
        sum = hn::MulAdd(a(j), b(j), sum);
        j += lanes<T>;
      }
    }
    for (; j < end; j += lanes<T>) sums[0] = hn::MulAdd(a(j), b(j), sums[0]);
    total += lane_sum(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
  }
  return total;
}

template <class T>
double dot(const T* a, const T* b, std::size_t size) {
  return sum_of_products<T>(
      size, [=](std::size_t j) HWY_ATTR { return load(a + j); },
      [=](std::size_t j) HWY_ATTR { return load(b + j); });
}

template <class T>
void add_scaled(T scale, const T* x, T* y, std::size_t size) {
  for (std::size_t j = 0; j < size; j += lanes<T>) {
    store(hn::MulAdd(splat(scale), load(x + j), load(y + j)), y + j);
  }
}

void subtract_packed(const float* a, const float* packed, Problem::Rows rows,
                     std::span<float> out) {
  for (std::size_t j = 0; j < rows.stride; j += lanes<float>) {
    const auto is_used = hn::FirstN(Tag<float>(), rows.size - std::min(j, rows.size));
    for (std::size_t at = j, from = j; at < out.size(); at += rows.stride, from += rows.size) {
      store(hn::IfThenElseZero(is_used, hn::Sub(load(a + at), load(packed + from))), &out[at]);
    }
  }
}

// Each row's padding is overwritten by the next row.
void pack_sum(std::span<const float> a, float scale, const float* b, Problem::Rows rows,
              float* packed) {
  with_stride<float>(rows.stride, [=](auto stride) HWY_ATTR {
    for (std::size_t at = 0, to = 0; at < a.size(); at += stride, to += rows.size) {
      for (std::size_t j = 0; j < stride; j += lanes<float>) {
        store(hn::MulAdd(splat(scale), load(b + at + j), load(&a[at + j])), packed + to + j);
      }
    }
  });
}

// A float's bits, read as an integer, are 2^23 times its base-2 logarithm, give or take 9 % of 1.
double soft_divergence(const float* p, const float* change, std::size_t size) {
  const auto log_ratio = [=](std::size_t j) HWY_ATTR {
    const Vec<float> after = hn::Add(load(p + j), splat(0.001F));
    const Vec<float> before = hn::Sub(after, load(change + j));
    const Tag<std::int32_t> integers;
    return hn::ConvertTo(Tag<float>(),
                         hn::Sub(hn::BitCast(integers, after), hn::BitCast(integers, before)));
  };
  const auto weight = [=](std::size_t j) HWY_ATTR { return load(change + j); };
  return std::numbers::ln2 * 0x1p-23 * sum_of_products<float>(size, weight, log_ratio);
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

template <class T>
double dot(const T* a, const T* b, std::size_t size) {
  static const auto kernel = SEPSET_DISPATCH(dot<T>);
  return kernel(a, b, size);
}

template <class T>
void add_scaled(T scale, const T* x, T* y, std::size_t size) {
  static const auto kernel = SEPSET_DISPATCH(add_scaled<T>);
  kernel(scale, x, y, size);
}

double soft_divergence(const float* p, const float* change, std::size_t size) {
  static const auto kernel = SEPSET_DISPATCH(soft_divergence);
  return kernel(p, change, size);
}

void subtract_packed(const float* a, const float* packed, Problem::Rows rows,
                     std::span<float> out) {
  static const auto kernel = SEPSET_DISPATCH(subtract_packed);
  kernel(a, packed, rows, out);
}

void pack_sum(std::span<const float> a, float scale, const float* b, Problem::Rows rows,
              float* packed) {
  static const auto kernel = SEPSET_DISPATCH(pack_sum);
  kernel(a, scale, b, rows, packed);
}

template double dot(const float*, const float*, std::size_t);
template double dot(const double*, const double*, std::size_t);
template void add_scaled(float, const float*, float*, std::size_t);
template void add_scaled(double, const double*, double*, std::size_t);

}  // namespace sepset
#endif
