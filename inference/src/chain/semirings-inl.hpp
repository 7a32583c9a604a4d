// The three arithmetics of the chain recursion. This file is compiled once per target.
//
// Each has times() and its unit, an inverse() to normalise with, total() over two rows multiplied
// together, and product() of a row with a block of a matrix's columns.

#if defined(SEPSET_SEMIRINGS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_SEMIRINGS_INL
#undef SEPSET_SEMIRINGS_INL
#else
#define SEPSET_SEMIRINGS_INL
#endif

#include <cmath>

#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// A row of `size` numbers, and that many rows of a matrix.
template <class T>
struct Operands {
  const T* row;
  const T* matrix;
  std::size_t size;
  std::size_t stride;
};

// out[v] = Plus_i row[i] (x) matrix[i][v]. Several partial sums hide the latency of each step.
template <class Ring, class T, std::size_t Vectors>
HWY_INLINE void row_times_matrix(const Operands<T>& in, Vec<T> (&out)[Vectors]) {
  constexpr std::size_t partials = Vectors <= 2 ? 4 : 2;
  Vec<T> sums[partials][Vectors];
  for (auto& partial : sums) {
    for (auto& sum : partial) sum = splat(Ring::zero);
  }
  const auto add_row = [&](std::size_t i, Vec<T>(&partial)[Vectors]) HWY_ATTR {
    const Vec<T> weight = splat(in.row[i]);
    for (std::size_t v = 0; v < Vectors; ++v) {
      partial[v] =
          Ring::times_plus(weight, load(in.matrix + i * in.stride + v * lanes<T>), partial[v]);
    }
  };
  std::size_t i = 0;
  for (; i + partials <= in.size; i += partials) {
    for (std::size_t p = 0; p < partials; ++p) add_row(i + p, sums[p]);
  }
  for (std::size_t p = 0; p + 1 < partials; ++p) {
    if (i + p < in.size) add_row(i + p, sums[p]);
  }
  for (std::size_t v = 0; v < Vectors; ++v) {
    out[v] = Ring::plus(sums[0][v], sums[1][v]);
    if constexpr (partials == 4) out[v] = Ring::plus(out[v], Ring::plus(sums[2][v], sums[3][v]));
  }
}

// Rows of a matrix product at a time: as many as leave their sums in registers.
constexpr std::size_t tile_rows = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 6 : 3;

// sums(i, v) = Sum_k left(i, k) right(k, v), for k below `count`.
template <class T, std::size_t Rows, std::size_t Vectors>
HWY_INLINE void multiply_tile(auto left, const T* right, std::size_t count, std::size_t stride,
                              Vec<T> (&sums)[Rows][Vectors]) {
  for (auto& row : sums) {
    for (auto& sum : row) sum = splat<T>(0);
  }
  for (std::size_t k = 0; k < count; ++k, right += stride) {
    for (std::size_t i = 0; i < Rows; ++i) {
      const Vec<T> weight = splat<T>(left(i, k));
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[i][v] = hn::MulAdd(weight, load(right + v * lanes<T>), sums[i][v]);
      }
    }
  }
}

// Probabilities, rescaled at every position.
template <class T>
struct Scaled {
  using V = Vec<T>;
  static constexpr T zero = 0;
  static constexpr T one = 1;

  static HWY_INLINE V plus(V a, V b) { return hn::Add(a, b); }
  static HWY_INLINE V times(V a, V b) { return hn::Mul(a, b); }
  static HWY_INLINE V times_plus(V a, V b, V sum) { return hn::MulAdd(a, b, sum); }
  static HWY_INLINE T inverse(T total) { return 1 / total; }
  static HWY_INLINE V probability(V x) { return x; }

  // Plus_j term(j), where term gives a vector for each offset into the row.
  static HWY_INLINE T total(auto stride, auto term) {
    V sums = term(0);
    for (std::size_t j = lanes<T>; j < stride; j += lanes<T>) sums = hn::Add(sums, term(j));
    return lane_sum(sums);
  }
  template <std::size_t Vectors>
  static HWY_INLINE void product(const Operands<T>& in, V (&out)[Vectors]) {
    row_times_matrix<Scaled>(in, out);
  }
};

// Logs, with max for plus: Viterbi.
template <class T>
struct MaxPlus {
  using V = Vec<T>;
  static constexpr T zero = -infinity<T>;
  static constexpr T one = 0;

  static HWY_INLINE V plus(V a, V b) { return hn::Max(a, b); }
  static HWY_INLINE V times(V a, V b) { return hn::Add(a, b); }
  static HWY_INLINE V times_plus(V a, V b, V sum) { return hn::Max(hn::Add(a, b), sum); }
  // A row of -inf is left as it is, since -inf - -inf is NaN.
  static HWY_INLINE T inverse(T total) { return total == zero ? one : -total; }

  static HWY_INLINE T total(auto stride, auto term) {
    V peaks = term(0);
    for (std::size_t j = lanes<T>; j < stride; j += lanes<T>) peaks = hn::Max(peaks, term(j));
    return lane_max(peaks);
  }
  template <std::size_t Vectors>
  static HWY_INLINE void product(const Operands<T>& in, V (&out)[Vectors]) {
    row_times_matrix<MaxPlus>(in, out);
  }
};

// Logs, with log-sum-exp for plus: each sum is taken relative to its largest term.
template <class T>
struct LogSum : MaxPlus<T> {
  using V = Vec<T>;

  static HWY_INLINE V probability(V x) { return exp_or_zero(x); }

  static T total(auto stride, auto term) {
    const T peak = MaxPlus<T>::total(stride, term);
    const V shift = splat(MaxPlus<T>::inverse(peak));
    return peak + std::log(Scaled<T>::total(stride, [&](std::size_t j) HWY_ATTR {
             return exp_or_zero(hn::Add(term(j), shift));
           }));
  }
  template <std::size_t Vectors>
  static void product(const Operands<T>& in, V (&out)[Vectors]) {
    MaxPlus<T>::product(in, out);
    for (std::size_t v = 0; v < Vectors; ++v) {
      const V peak = hn::Max(out[v], splat(std::numeric_limits<T>::lowest()));
      V sum = splat<T>(0);
      for (std::size_t i = 0; i < in.size; ++i) {
        const V term = hn::Add(splat(in.row[i]), load(in.matrix + i * in.stride + v * lanes<T>));
        sum = hn::Add(sum, exp_or_zero(hn::Sub(term, peak)));
      }
      out[v] = hn::Add(out[v], hn::Log(Tag<T>(), hn::Max(sum, splat<T>(1))));
    }
  }
};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
