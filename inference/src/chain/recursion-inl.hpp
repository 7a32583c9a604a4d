// The one recursion behind forward, backward and Viterbi. Compiled once per target.

#if defined(SEPSET_CHAIN_RECURSION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_CHAIN_RECURSION_INL
#undef SEPSET_CHAIN_RECURSION_INL
#else
#define SEPSET_CHAIN_RECURSION_INL
#endif

#include "chain/scores-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Carries a message along the chain, in either direction:
//
//   incoming(t, j) = Plus_i out(t-1, i) transition(i, j) / total(t-1)
//   out(t, j)      = incoming(t, j) state(t, j)
//   total(t)       = Plus_j out(t, j)
//
// Dividing after the product lets the processor work on it while the total is still being summed.
template <class Ring, class T>
struct Sweep {
  const T* states;
  const T* matrix;
  T* out;
  std::ptrdiff_t row_step;
  std::ptrdiff_t matrix_step;
  std::size_t labels;
  T total = Ring::one;
  Vec<T> smallest = splat(infinity<T>);  // Of all products so far, before their division.

  HWY_INLINE void start(auto stride, T* incoming) {
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      if (incoming != nullptr) store(splat(Ring::one), incoming + j);
      store(load(states + j), out + j);
    }
    sum_row(stride);
  }

  HWY_INLINE void step(auto stride, T* incoming, bool is_first) {
    const T* const previous = out;
    if (!is_first) matrix += matrix_step;
    states += row_step;
    out += row_step;
    const Vec<T> scale = splat(Ring::inverse(total));
    for_each_block<T>(stride, [&](std::size_t offset, auto vectors) HWY_ATTR {
      Vec<T> products[vectors];
      Ring::product({previous, matrix + offset, labels, stride}, products);
      for (std::size_t v = 0, j = offset; v < vectors; ++v, j += lanes<T>) {
        smallest = hn::Min(smallest, products[v]);
        const Vec<T> message = Ring::times(products[v], scale);
        if (incoming != nullptr) store(message, incoming + j);
        store(Ring::times(message, load(states + j)), out + j);
      }
    });
    sum_row(stride);
  }

  HWY_INLINE void sum_row(auto stride) {
    total = Ring::total(stride, [&](std::size_t j) HWY_ATTR { return load(out + j); });
  }
};

template <class Ring, class T>
HWY_INLINE Sweep<Ring, T> rightward(const Trellis<T>& trellis, const T* states, const T* matrices,
                                    T* out) {
  return {states,
          matrices,
          out,
          static_cast<std::ptrdiff_t>(trellis.stride),
          static_cast<std::ptrdiff_t>(trellis.matrix_step()),
          trellis.labels};
}

template <class Ring, class T>
HWY_INLINE Sweep<Ring, T> leftward(const Trellis<T>& trellis, const T* states, const T* transposes,
                                   T* out) {
  const std::size_t last_row = (trellis.length - 1) * trellis.stride;
  const std::size_t last_matrix = std::max<std::size_t>(trellis.num_matrices, 1) - 1;
  return {states + last_row,
          transposes + last_matrix * trellis.matrix_size(),
          out + last_row,
          -static_cast<std::ptrdiff_t>(trellis.stride),
          -static_cast<std::ptrdiff_t>(trellis.matrix_step()),
          trellis.labels};
}

// Underflow loses at most about `labels` times the smallest normal number from any sum. So if
// every sum is above this floor, then, by induction along the chain, all are right to rounding.
template <class T>
T accuracy_floor(std::size_t labels) {
  return static_cast<T>(64 * labels) * std::numeric_limits<T>::min() /
         std::numeric_limits<T>::epsilon();
}

// Fills in the messages and their totals. Returns whether all sums stayed above the floor, which
// matters only to scaled probabilities.
template <class Ring, class T>
HWY_INLINE bool forward_backward(Trellis<T>& trellis, const T* states,
                                 const typename Trellis<T>::Matrices& matrices, Messages wanted,
                                 auto stride) {
  const std::size_t length = trellis.length;
  T* const incoming = trellis.incoming.data();
  T* const totals = trellis.alpha_totals.data();
  const bool both = wanted == Messages::both;
  auto forward = rightward<Ring>(trellis, states, matrices.forward.data(), trellis.alpha.data());
  auto backward =
      both ? leftward<Ring>(trellis, states, matrices.backward.data(), trellis.beta.data())
           : forward;

  // Each step of a sweep waits for the one before, so two sweeps in step take little longer than
  // one. With long rows there is no such slack, and two matrices would only crowd the cache.
  const bool in_step = both && stride <= 4 * lanes<T>;
  forward.start(stride, incoming);
  if (both) backward.start(stride, nullptr);
  totals[0] = forward.total;
  for (std::size_t t = 1; t < length; ++t) {
    forward.step(stride, incoming + t * stride, t == 1);
    totals[t] = forward.total;
    if (in_step) backward.step(stride, nullptr, t == 1);
  }
  if (both && !in_step) {
    for (std::size_t t = 1; t < length; ++t) backward.step(stride, nullptr, t == 1);
  }

  const T floor = accuracy_floor<T>(trellis.labels);
  bool accurate =
      forward.total >= floor &&
      hn::AllTrue(Tag<T>(), hn::Ge(hn::Min(forward.smallest, backward.smallest), splat(floor)));
  if (!both) return accurate;
  for (std::size_t t = 0; t < length; ++t) {
    const T total = Ring::total(stride, [&](std::size_t j) HWY_ATTR {
      return Ring::times(load(incoming + t * stride + j), load(&trellis.beta[t * stride + j]));
    });
    trellis.belief_totals[t] = total;
    accurate &= total >= floor && (t == 0 || total * totals[t - 1] >= floor);
  }
  return accurate;
}

// Sum_t log(totals[t]), with one logarithm for many factors.
template <class T>
double log_of_product(std::span<const T> totals) {
  constexpr double range = std::is_same_v<T, float> ? 1e250 : 1e12;
  double log_sum = 0;
  double product = 1;
  for (const T total : totals) {
    product *= total;
    if (product > 1 / range && product < range) continue;
    log_sum += std::log(product);
    product = 1;
  }
  return log_sum + std::log(product);
}

template <class T>
bool sum_product_scaled(Trellis<T>& trellis, Messages wanted) {
  make_room(trellis.scaled_states, trellis.length * trellis.stride);
  scale_transitions(trellis);
  if (wanted == Messages::both) transpose_transitions(trellis, trellis.scaled_transitions, T{1});

  double peaks = 0;
  const bool accurate = with_stride<T>(trellis.stride, [&](auto stride) HWY_ATTR {
    const T* const log_states = trellis.log_states.data();
    T* const states = trellis.scaled_states.data();
    for (std::size_t at = 0; at < trellis.length * stride; at += stride) {
      peaks += exponentiate(log_states + at, stride, states + at);
    }
    return forward_backward<Scaled<T>>(trellis, states, trellis.scaled_transitions, wanted, stride);
  });
  if (!accurate) return false;
  if (trellis.length > 1) {
    const std::size_t uses = trellis.num_matrices == 1 ? trellis.length - 1 : 1;
    peaks += static_cast<double>(uses) * trellis.transition_peaks;
  }
  trellis.log_partition = peaks + log_of_product<T>({trellis.alpha_totals.data(), trellis.length});
  return std::isfinite(trellis.log_partition);
}

template <class T>
void sum_product_on_logs(Trellis<T>& trellis, Messages wanted) {
  auto& matrices = trellis.log_transitions;
  if (wanted == Messages::both) transpose_transitions(trellis, matrices, -infinity<T>);
  forward_backward<LogSum<T>>(trellis, trellis.log_states.data(), matrices, wanted, trellis.stride);
  trellis.log_partition = 0;
  for (std::size_t t = 0; t < trellis.length; ++t) trellis.log_partition += trellis.alpha_totals[t];
}

template <class T>
void sum_product(Trellis<T>& trellis, Messages wanted) {
  const std::size_t size = trellis.length * trellis.stride;
  make_room(trellis.incoming, size);
  make_room(trellis.alpha, size);
  make_room(trellis.alpha_totals, trellis.length);
  if (wanted == Messages::both) {
    make_room(trellis.beta, size);
    make_room(trellis.belief_totals, trellis.length);
  }
  trellis.space = sum_product_scaled(trellis, wanted) ? Space::scaled : Space::log;
  if (trellis.space == Space::log) sum_product_on_logs(trellis, wanted);
  trellis.messages = wanted;
}

template <class T>
void max_product(Trellis<T>& trellis) {
  make_room(trellis.best, trellis.length * trellis.stride);
  transpose_transitions(trellis, trellis.log_transitions, -infinity<T>);
  trellis.has_path = with_stride<T>(trellis.stride, [&](auto stride) HWY_ATTR {
    auto sweep = rightward<MaxPlus<T>>(trellis, trellis.log_states.data(),
                                       trellis.log_transitions.forward.data(), trellis.best.data());
    sweep.start(stride, nullptr);
    for (std::size_t t = 1; t < trellis.length; ++t) sweep.step(stride, nullptr, t == 1);
    return sweep.total != MaxPlus<T>::zero;
  });
  trellis.has_best = true;
}

// Finding the one predecessor that is needed is cheaper than recording all of them on the way.
template <class T>
void backtrack(const Trellis<T>& trellis, std::size_t position, Label* path) {
  const std::size_t stride = trellis.stride;
  for (std::size_t t = position; t-- > 0;) {
    const T* const into =
        &trellis.log_transitions.backward[t * trellis.matrix_step() + path[t + 1] * stride];
    const auto score = [&](std::size_t i) HWY_ATTR {
      return hn::Add(load(&trellis.best[t * stride + i]), load(into + i));
    };
    const Vec<T> peak = splat(MaxPlus<T>::total(stride, score));
    std::size_t from = 0;
    for (std::size_t i = stride; i > 0;) {
      i -= lanes<T>;
      const std::intptr_t lane = hn::FindFirstTrue(Tag<T>(), hn::Eq(score(i), peak));
      from = lane < 0 ? from : i + static_cast<std::size_t>(lane);
    }
    path[t] = static_cast<Label>(from);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
