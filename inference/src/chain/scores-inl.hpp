// Brings a chain's scores into the forms that the recursion reads. Compiled once per target.

#if defined(SEPSET_CHAIN_SCORES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_CHAIN_SCORES_INL
#undef SEPSET_CHAIN_SCORES_INL
#else
#define SEPSET_CHAIN_SCORES_INL
#endif

#include <algorithm>
#include <array>

#include "chain/semirings-inl.hpp"
#include "chain/trellis.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Calls visit(offset in the trellis's layout, vector) along the caller's rows, padded with -inf,
// until it returns false.
template <class T>
HWY_INLINE bool visit_rows(const Trellis<T>& trellis, std::span<const T> rows, std::size_t row_size,
                           auto visit) {
  const std::size_t labels = trellis.labels;
  const std::size_t stride = trellis.stride;
  for (std::size_t from = 0, to = 0; from < rows.size(); from += row_size, to += stride) {
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      const std::size_t count = j < labels ? std::min(labels - j, lanes<T>) : 0;
      Vec<T> scores;
      if (from + j + lanes<T> <= rows.size()) {
        scores = load(rows.data() + from + j);
      } else {
        T last[lanes<T>] = {};
        for (std::size_t k = 0; k < count; ++k) last[k] = rows[from + j + k];
        scores = load(last);
      }
      const auto is_label = hn::FirstN(Tag<T>(), count);
      if (!visit(to + j, hn::IfThenElse(is_label, scores, splat(-infinity<T>)))) return false;
    }
  }
  return true;
}

template <class T>
bool import_rows(const Trellis<T>& trellis, std::span<const T> from, std::size_t from_stride,
                 T* to) {
  return visit_rows(trellis, from, from_stride, [&](std::size_t at, Vec<T> scores) HWY_ATTR {
    store(scores, to + at);
    return hn::AllTrue(Tag<T>(), hn::Lt(scores, splat(infinity<T>)));
  });
}

template <class T>
bool has_transitions(const Trellis<T>& trellis, std::span<const T> from, std::size_t from_stride) {
  const T* const known = trellis.log_transitions.forward.data();
  return visit_rows(trellis, from, from_stride, [&](std::size_t at, Vec<T> scores) HWY_ATTR {
    return hn::AllTrue(Tag<T>(), hn::Eq(scores, load(known + at)));
  });
}

// out = exp(scores - peak), where the peak, which is returned, is the highest score.
template <class T>
HWY_INLINE T exponentiate(const T* scores, auto size, T* out) {
  const T peak = MaxPlus<T>::total(size, [&](std::size_t j) HWY_ATTR { return load(scores + j); });
  const Vec<T> shift = splat(MaxPlus<T>::inverse(peak));
  for (std::size_t j = 0; j < size; j += lanes<T>) {
    store(exp_or_zero(hn::Add(load(scores + j), shift)), out + j);
  }
  return peak;
}

template <class T>
void fill_padding(const Trellis<T>& trellis, T padding, T* matrix) {
  const std::size_t labels = trellis.labels;
  const std::size_t stride = trellis.stride;
  for (std::size_t j = labels - labels % lanes<T>; j < stride; j += lanes<T>) {
    const auto is_label = hn::FirstN(Tag<T>(), j < labels ? labels - j : 0);
    for (T* at = matrix + j; at < matrix + labels * stride; at += stride) {
      store(hn::IfThenElse(is_label, load(at), splat(padding)), at);
    }
  }
}

// Scaled matrices are padded with 1, so that no padding lane of a product looks like underflow.
// The 0 that pads the state scores clears those lanes again.
template <class T>
void scale_transitions(Trellis<T>& trellis) {
  auto& scaled = trellis.scaled_transitions;
  if (scaled.has_forward) return;
  const std::size_t size = trellis.matrix_size();
  make_room(scaled.forward, trellis.num_matrices * size);
  trellis.transition_peaks = 0;
  for (std::size_t at = 0; at < trellis.num_matrices * size; at += size) {
    trellis.transition_peaks +=
        exponentiate(&trellis.log_transitions.forward[at], size, &scaled.forward[at]);
    fill_padding(trellis, T{1}, &scaled.forward[at]);
  }
  scaled.has_forward = true;
}

#if HWY_TARGET != HWY_SCALAR
// Transposes four rows of four numbers.
HWY_INLINE void transpose_tile(const float* from, std::size_t stride, float* to) {
  const hn::Full128<float> tag;
  const auto row = [&](std::size_t i) HWY_ATTR { return hn::LoadU(tag, from + i * stride); };
  const auto store_two = [&](auto even, auto odd, float* at) HWY_ATTR {
    hn::StoreU(hn::InterleaveLower(tag, even, odd), tag, at);
    hn::StoreU(hn::InterleaveUpper(tag, even, odd), tag, at + stride);
  };
  const std::array rows = {row(0), row(1), row(2), row(3)};
  store_two(hn::InterleaveLower(tag, rows[0], rows[2]), hn::InterleaveLower(tag, rows[1], rows[3]),
            to);
  store_two(hn::InterleaveUpper(tag, rows[0], rows[2]), hn::InterleaveUpper(tag, rows[1], rows[3]),
            to + 2 * stride);
}
#endif

// to(j, i) = from(i, j), in rows of `stride`. The padding is left as it is.
template <class T>
void transpose(const T* HWY_RESTRICT from, std::size_t rows, std::size_t columns,
               std::size_t stride, T* HWY_RESTRICT to) {
  // In tiles of `size` by `size`, of which the last overlap those before them.
  const auto cover = [&](std::size_t size, auto move_tile) HWY_ATTR {
    constexpr std::size_t band = 32;  // Rows that are read side by side, within the L1 cache.
    for (std::size_t first = 0; first < rows; first += band) {
      for (std::size_t j = 0; j < columns; j += size) {
        const std::size_t column = std::min(j, columns - size);
        for (std::size_t i = first; i < std::min(first + band, rows); i += size) {
          const std::size_t row = std::min(i, rows - size);
          move_tile(from + row * stride + column, to + column * stride + row);
        }
      }
    }
  };
  if constexpr (std::is_same_v<T, float> && lanes<T> >= 4) {
    if (std::min(rows, columns) >= 4) {
      return cover(4,
                   [&](const T* tile, T* place) HWY_ATTR { transpose_tile(tile, stride, place); });
    }
  }
  cover(1, [](const T* entry, T* place) { *place = *entry; });
}

template <class T>
void transpose_transitions(const Trellis<T>& trellis, typename Trellis<T>::Matrices& matrices,
                           T padding) {
  if (matrices.has_backward) return;
  const std::size_t labels = trellis.labels;
  const std::size_t stride = trellis.stride;
  const std::size_t size = trellis.matrix_size();
  make_room(matrices.backward, trellis.num_matrices * size);
  for (std::size_t at = 0; at < trellis.num_matrices * size; at += size) {
    transpose(&matrices.forward[at], labels, labels, stride, &matrices.backward[at]);
    fill_padding(trellis, padding, &matrices.backward[at]);
  }
  matrices.has_backward = true;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
