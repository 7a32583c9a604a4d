// Moves numbers between rows, one for each lane, and vectors, one for each column. Compiled once
// per target.

#if defined(SEPSET_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_TRANSPOSE_INL
#undef SEPSET_TRANSPOSE_INL
#else
#define SEPSET_TRANSPOSE_INL
#endif

#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Each round moves one bit of the column's number into the row's.
template <class T>
HWY_INLINE void transpose([[maybe_unused]] Vec<T> (&square)[lanes<T>]) {
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t half = lanes<T> / 2;
  HWY_UNROLL(4)
  for (std::size_t bit = 1; bit < lanes<T>; bit *= 2) {
    Vec<T> next[lanes<T>];
    for (std::size_t i = 0; i < half; ++i) {
      next[i] = hn::ConcatEven(Tag<T>(), square[2 * i + 1], square[2 * i]);
      next[half + i] = hn::ConcatOdd(Tag<T>(), square[2 * i + 1], square[2 * i]);
    }
    for (std::size_t i = 0; i < lanes<T>; ++i) square[i] = next[i];
  }
#endif
}

// columns[j][lane] = row(lane)[j], for j below `count`. Rows are read in whole vectors.
template <class T>
HWY_INLINE void rows_to_columns(auto count, auto row, T* columns) {
  for (std::size_t first = 0; first < count; first += lanes<T>) {
    Vec<T> square[lanes<T>];
    for (std::size_t lane = 0; lane < lanes<T>; ++lane) square[lane] = load(row(lane) + first);
    transpose<T>(square);
    for (std::size_t j = 0; j < lanes<T>; ++j) {
      if (first + j < count) store(square[j], columns + (first + j) * lanes<T>);
    }
  }
}

// The reverse: calls take(lane, offset, vector) for each part of each row, which is padded with 0.
template <class T>
HWY_INLINE void columns_to_rows(auto count, const T* columns, auto take) {
  for (std::size_t first = 0; first < count; first += lanes<T>) {
    Vec<T> square[lanes<T>];
    for (std::size_t j = 0; j < lanes<T>; ++j)
      square[j] = first + j < count ? load(columns + (first + j) * lanes<T>) : splat<T>(0);
    transpose<T>(square);
    for (std::size_t lane = 0; lane < lanes<T>; ++lane) take(lane, first, square[lane]);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
