// Sum-product and max-product on a trellis. Compiled once per target.

#if defined(SEPSET_CHAIN_PROPAGATION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_CHAIN_PROPAGATION_INL
#undef SEPSET_CHAIN_PROPAGATION_INL
#else
#define SEPSET_CHAIN_PROPAGATION_INL
#endif

#include "chain/recursion-inl.hpp"
#include "chain/scores-inl.hpp"
#include "log_sum.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Returns whether they, and what pair marginals are divided by, are above the floor.
template <class Ring, class T>
HWY_INLINE bool total_beliefs(Trellis<T>& trellis, auto stride) {
  const T floor = accuracy_floor<T>(trellis.labels);
  bool accurate = true;
  for (std::size_t t = 0; t < trellis.length; ++t) {
    const T total = Ring::total(stride, [&](std::size_t j) HWY_ATTR {
      return Ring::times(load(&trellis.incoming[t * stride + j]),
                         load(&trellis.beta[t * stride + j]));
    });
    trellis.belief_totals[t] = total;
    accurate &= total >= floor && (t == 0 || total * trellis.alpha_totals[t - 1] >= floor);
  }
  return accurate;
}

template <class T>
bool try_sum_product(Trellis<T>& trellis, Messages wanted) {
  const bool both = wanted == Messages::both;
  const std::size_t size = trellis.length * trellis.stride;
  for (auto* rows : {&trellis.scaled_states, &trellis.incoming}) make_room(*rows, size);
  make_room(trellis.alpha, size + tile_rows);
  make_room(trellis.beta, both ? size : 0);
  for (auto* totals : {&trellis.alpha_totals, &trellis.belief_totals})
    make_room(*totals, trellis.length);
  scale_transitions(trellis);
  if (both) transpose_transitions(trellis, trellis.scaled_transitions, T{1});

  double peaks = 0;
  const bool accurate = with_stride<T>(trellis.stride, [&](auto stride) HWY_ATTR {
    const T* const log_states = trellis.log_states.data();
    T* const states = trellis.scaled_states.data();
    for (std::size_t at = 0; at < size; at += stride)
      peaks += exponentiate(log_states + at, stride, states + at);
    const bool swept =
        trellis.batch.empty()
            ? forward_backward<Scaled<T>>(trellis, states, trellis.scaled_transitions, both, stride)
            : sweep_batch(trellis, false) && (!both || sweep_batch(trellis, true));
    return swept && (!both || total_beliefs<Scaled<T>>(trellis, stride));
  });
  if (!accurate) return false;
  const std::size_t edges = trellis.length - (trellis.batch.empty() ? 1 : trellis.batch.size() - 1);
  if (edges > 0)
    peaks += static_cast<double>(trellis.num_matrices == 1 ? edges : 1) * trellis.transition_peaks;
  LongProduct<T> totals;
  for (std::size_t t = 0; t < trellis.length; ++t) totals.multiply(trellis.alpha_totals[t]);
  trellis.log_partition = peaks + totals.log();
  trellis.space = Space::scaled;
  return std::isfinite(trellis.log_partition);
}

template <class T>
void sum_product(Trellis<T>& trellis, Messages wanted) {
  if (!try_sum_product(trellis, wanted)) {
    const bool both = wanted == Messages::both;
    auto& matrices = trellis.log_transitions;
    if (both) transpose_transitions(trellis, matrices, -infinity<T>);
    forward_backward<LogSum<T>>(trellis, trellis.log_states.data(), matrices, both, trellis.stride);
    if (both) total_beliefs<LogSum<T>>(trellis, trellis.stride);
    trellis.space = Space::log;
    trellis.log_partition = 0;
    for (std::size_t t = 0; t < trellis.length; ++t)
      trellis.log_partition += trellis.alpha_totals[t];
  }
  trellis.messages = wanted;
}

template <class T>
void max_product(Trellis<T>& trellis) {
  make_room(trellis.best, trellis.length * trellis.stride);
  transpose_transitions(trellis, trellis.log_transitions, -infinity<T>);
  trellis.has_path = with_stride<T>(trellis.stride, [&](auto stride) HWY_ATTR {
    auto sweep =
        sweep_from<MaxPlus<T>>(0, false, trellis, trellis.log_states.data(),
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
