#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector_ops.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <bit>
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

// Calls visit(tag, offset) for the runs' whole vectors, and for each single weight left over.
HWY_INLINE void for_each_in_runs(std::span<const WeightRun> runs, auto visit) {
  for (const auto [first, size] : runs) {
    std::uint32_t j = first;
    for (; j + lanes<float> <= first + size; j += lanes<float>) visit(Tag<float>(), j);
    for (; j < first + size; ++j) visit(hn::CappedTag<float, 1>(), j);
  }
}

void take_counts(std::span<const WeightRun> runs, float* counts, std::vector<WeightCount>& out) {
  for_each_in_runs(runs, [=, &out](auto tag, std::uint32_t j) HWY_ATTR {
    std::uint64_t bits = 0;
    const auto is_set = hn::Ne(hn::LoadU(tag, counts + j), hn::Zero(tag));
    hn::StoreMaskBits(tag, is_set, reinterpret_cast<std::uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      const std::uint32_t weight = j + static_cast<std::uint32_t>(std::countr_zero(bits));
      out.push_back({weight, counts[weight]});
    }
    hn::StoreU(hn::Zero(tag), tag, counts + j);
  });
}

void adagrad_step(std::span<const WeightRun> runs, float* gradient, float scale, float rate,
                  float* squares, float* weights) {
  for_each_in_runs(runs, [=](auto tag, std::uint32_t j) HWY_ATTR {
    const auto g = hn::Mul(hn::LoadU(tag, gradient + j), hn::Set(tag, scale));
    const auto square = hn::MulAdd(g, g, hn::LoadU(tag, squares + j));
    const auto step = hn::Mul(g, hn::ApproximateReciprocalSqrt(square));
    hn::StoreU(square, tag, squares + j);
    hn::StoreU(hn::NegMulAdd(hn::Set(tag, rate), step, hn::LoadU(tag, weights + j)), tag,
               weights + j);
    hn::StoreU(hn::Zero(tag), tag, gradient + j);
  });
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

double relative_change(const float* r, const float* change, std::size_t size) {
  const auto ratio = [=](std::size_t j) HWY_ATTR {
    const auto both = hn::Add(hn::Abs(load(r + j)), hn::AbsDiff(load(r + j), load(change + j)));
    return hn::Div(load(change + j), hn::MulAdd(both, splat(0.5F), splat(0.001F)));
  };
  const auto weight = [=](std::size_t j) HWY_ATTR { return load(change + j); };
  return sum_of_products<float>(size, weight, ratio);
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

double relative_change(const float* r, const float* change, std::size_t size) {
  static const auto kernel = SEPSET_DISPATCH(relative_change);
  return kernel(r, change, size);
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

void take_counts(std::span<const WeightRun> runs, float* counts, std::vector<WeightCount>& out) {
  static const auto kernel = SEPSET_DISPATCH(take_counts);
  kernel(runs, counts, out);
}

void adagrad_step(std::span<const WeightRun> runs, float* gradient, float scale, float rate,
                  float* squares, float* weights) {
  static const auto kernel = SEPSET_DISPATCH(adagrad_step);
  kernel(runs, gradient, scale, rate, squares, weights);
}

template double dot(const float*, const float*, std::size_t);
template double dot(const double*, const double*, std::size_t);
template void add_scaled(float, const float*, float*, std::size_t);
template void add_scaled(double, const double*, double*, std::size_t);

}  // namespace sepset
#endif
