// Turns the messages of sum-product into probabilities. Compiled once per target.

#if defined(SEPSET_CHAIN_BELIEFS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_CHAIN_BELIEFS_INL
#undef SEPSET_CHAIN_BELIEFS_INL
#else
#define SEPSET_CHAIN_BELIEFS_INL
#endif

#include <algorithm>

#include "chain/semirings-inl.hpp"
#include "chain/trellis.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Calls kernel(semiring, transition matrices) for the space that the messages are in.
template <class T>
HWY_INLINE void in_space_of(const Trellis<T>& trellis, auto kernel) {
  if (trellis.space == Space::scaled) {
    kernel(Scaled<T>(), trellis.scaled_transitions.forward.data());
  } else {
    kernel(LogSum<T>(), trellis.log_transitions.forward.data());
  }
}

// The probabilities a(j) b(j) scale, from offset j on.
template <class Ring, class T>
HWY_INLINE Vec<T> belief(Ring /*ring*/, const T* a, const T* b, Vec<T> scale, std::size_t j) {
  return Ring::probability(Ring::times(Ring::times(load(b + j), scale), load(a + j)));
}

// p(y_t = j) = incoming(t, j) beta(t, j) / belief_total(t)
template <class T>
void state_marginals(const Trellis<T>& trellis, std::size_t first, std::size_t count, T* out) {
  const std::size_t stride = trellis.stride;
  in_space_of(trellis, [&](auto ring, const T* /*matrices*/) HWY_ATTR {
    for (std::size_t t = first; t < first + count; ++t, out += stride) {
      const Vec<T> scale = splat(ring.inverse(trellis.belief_totals[t]));
      const T* const incoming = &trellis.incoming[t * stride];
      const T* const beta = &trellis.beta[t * stride];
      for (std::size_t j = 0; j < stride; j += lanes<T>) {
        store(belief(ring, incoming, beta, scale, j), out + j);
      }
    }
  });
}

// p(y_t+1 = j | y_t = i) is proportional to transition(i, j) beta(t+1, j).
template <class T>
void successor_probabilities(const Trellis<T>& trellis, std::size_t t, Label from, T* out) {
  const std::size_t stride = trellis.stride;
  in_space_of(trellis, [&](auto ring, const T* matrices) HWY_ATTR {
    const T* const row = matrices + t * trellis.matrix_step() + from * stride;
    const T* const beta = &trellis.beta[(t + 1) * stride];
    const T total = ring.total(
        stride, [&](std::size_t j) HWY_ATTR { return ring.times(load(row + j), load(beta + j)); });
    const Vec<T> scale = splat(total == ring.zero ? ring.one : ring.inverse(total));
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      store(belief(ring, row, beta, scale, j), out + j);
    }
  });
}

// p(y_t = i, y_t+1 = j) = alpha(t, i) transition(i, j) beta(t+1, j) pair_scale(t)
template <class Ring, class T>
HWY_INLINE Vec<T> pair_scale(Ring /*ring*/, const Trellis<T>& trellis, std::size_t t) {
  const T left = trellis.alpha_totals[t];
  const T right = trellis.belief_totals[t + 1];
  return splat(Ring::inverse(std::is_same_v<Ring, Scaled<T>> ? left * right : left + right));
}

template <class T>
void pair_marginals_by_position(const Trellis<T>& trellis, bool summed, T* out) {
  const std::size_t stride = trellis.stride;
  in_space_of(trellis, [&](auto ring, const T* matrices) HWY_ATTR {
    for (std::size_t t = 0; t + 1 < trellis.length; ++t) {
      const Vec<T> scale = pair_scale(ring, trellis, t);
      const T* const beta = &trellis.beta[(t + 1) * stride];
      const T* row = matrices + t * trellis.matrix_step();
      T* to = summed ? out : out + t * trellis.matrix_size();
      for (std::size_t i = 0; i < trellis.labels; ++i, row += stride, to += stride) {
        const Vec<T> row_scale = ring.times(scale, splat(trellis.alpha[t * stride + i]));
        for (std::size_t j = 0; j < stride; j += lanes<T>) {
          const Vec<T> pairs = belief(ring, row, beta, row_scale, j);
          store(summed ? hn::Add(pairs, load(to + j)) : pairs, to + j);
        }
      }
    }
  });
}

// out(i, j) += transition(i, j) Sum_t left(t, i) right(t, j), for a tile of i and j. The last tile
// reads past the labels of `left`; those sums are dropped.
template <std::size_t Vectors, class T>
HWY_INLINE void add_pair_tile(const T* left, const T* right, std::size_t count, std::size_t stride,
                              std::size_t rows, const T* transitions, T* out) {
  Vec<T> sums[tile_rows][Vectors];
  multiply_tile([=](std::size_t i, std::size_t t) { return left[t * stride + i]; }, right, count,
                stride, sums);
  for (std::size_t i = 0; i < tile_rows; ++i) {
    for (std::size_t v = 0, at = i * stride; v < Vectors && i < rows; ++v, at += lanes<T>) {
      store(hn::MulAdd(sums[i][v], load(transitions + at), load(out + at)), out + at);
    }
  }
}

// With one matrix of scaled probabilities, the sum over positions is a matrix product.
template <class T>
void add_shared_pair_marginals(Trellis<T>& trellis, T* out) {
  constexpr std::size_t run = 128;  // Positions at a time: in cache, and far from overflow.
  const std::size_t stride = trellis.stride;
  make_room(trellis.scratch, run * stride);
  T* const right = trellis.scratch.data();
  for (std::size_t first = 0; first + 1 < trellis.length; first += run) {
    const std::size_t count = std::min(run, trellis.length - 1 - first);
    for (std::size_t t = 0; t < count; ++t) {
      const Vec<T> scale = pair_scale(Scaled<T>(), trellis, first + t);
      const T* const beta = &trellis.beta[(first + t + 1) * stride];
      for (std::size_t j = 0; j < stride; j += lanes<T>) {
        store(hn::Mul(load(beta + j), scale), right + t * stride + j);
      }
    }
    // No pair spans two chains of a batch.
    for (const std::size_t start : trellis.batch) {
      if (start > first && start <= first + count)
        std::fill_n(right + (start - 1 - first) * stride, stride, T{0});
    }
    for_each_block<T>(stride, [&](std::size_t j, auto vectors) HWY_ATTR {
      for (std::size_t i = 0; i < trellis.labels; i += tile_rows) {
        add_pair_tile<vectors>(
            &trellis.alpha[first * stride + i], right + j, count, stride, trellis.labels - i,
            &trellis.scaled_transitions.forward[i * stride + j], out + i * stride + j);
      }
    });
  }
}

template <class T>
void pair_marginals(Trellis<T>& trellis, bool summed, T* out) {
  if (summed) std::fill_n(out, trellis.matrix_size(), T{0});
  if (summed && trellis.space == Space::scaled && trellis.num_matrices == 1) {
    add_shared_pair_marginals(trellis, out);
  } else {
    pair_marginals_by_position(trellis, summed, out);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
