// The one recursion behind forward, backward and Viterbi. Compiled once per target.

#if defined(SEPSET_CHAIN_RECURSION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_CHAIN_RECURSION_INL
#undef SEPSET_CHAIN_RECURSION_INL
#else
#define SEPSET_CHAIN_RECURSION_INL
#endif

#include <algorithm>
#include <vector>

#include "chain/scores-inl.hpp"
#include "chain/semirings-inl.hpp"
#include "chain/trellis.hpp"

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
    if (!is_first) matrix += matrix_step;
    step_with(stride, incoming, [&, previous = out](std::size_t offset, auto& products) HWY_ATTR {
      Ring::product({previous, matrix + offset, labels, stride}, products);
    });
  }

  // multiply(offset, products) gives a block of out(t-1) times the transitions.
  HWY_INLINE void step_with(auto stride, T* incoming, auto multiply) {
    states += row_step;
    out += row_step;
    const Vec<T> scale = splat(Ring::inverse(total));
    for_each_block<T>(stride, [&](std::size_t offset, auto vectors) HWY_ATTR {
      Vec<T> products[vectors];
      multiply(offset, products);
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

// A sweep that starts at position `first`.
template <class Ring, class T>
HWY_INLINE Sweep<Ring, T> sweep_from(std::size_t first, bool leftward, const Trellis<T>& trellis,
                                     const T* states, const T* matrices, T* out) {
  const std::ptrdiff_t sign = leftward ? -1 : 1;
  const std::size_t first_matrix = leftward && first > 0 ? first - 1 : first;
  return {states + first * trellis.stride,
          matrices + first_matrix * trellis.matrix_step(),
          out + first * trellis.stride,
          sign * static_cast<std::ptrdiff_t>(trellis.stride),
          sign * static_cast<std::ptrdiff_t>(trellis.matrix_step()),
          trellis.labels};
}

// Underflow loses at most about `labels` times the smallest normal number from any sum. So if
// every sum is above this floor, then, by induction along the chain, all are right to rounding.
template <class T>
T accuracy_floor(std::size_t labels) {
  return static_cast<T>(64 * labels) * std::numeric_limits<T>::min() /
         std::numeric_limits<T>::epsilon();
}

// A sum below the floor is right all the same if no path leads to its label, for then it is exactly
// 0. Goes over a finished sweep again, to see whether that accounts for all of them.
template <class T>
HWY_NOINLINE bool small_sums_are_unreachable(Trellis<T>& trellis, std::size_t first,
                                             std::size_t length, bool leftward) {
  const std::size_t stride = trellis.stride;
  if (leftward) transpose_transitions(trellis, trellis.log_transitions, -infinity<T>);
  const auto matrices = leftward ? &Trellis<T>::Matrices::backward : &Trellis<T>::Matrices::forward;
  const T* const out = (leftward ? trellis.beta : trellis.alpha).data();
  const Vec<T> floor = splat(accuracy_floor<T>(trellis.labels));
  const Vec<T> none = splat(-infinity<T>);
  make_room(trellis.reachable, 2 * stride);
  T* reached = trellis.reachable.data();  // Finite where a path arrives.
  T* reached_next = reached + stride;
  std::copy_n(&trellis.log_states[first * stride], stride, reached);

  bool explained = true;
  for (std::size_t t = first; explained && --length > 0; std::swap(reached, reached_next)) {
    const std::size_t next = leftward ? t - 1 : t + 1;
    const std::size_t matrix = std::min(t, next) * trellis.matrix_step();
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      Vec<T> sums[1];
      Scaled<T>::product({out + t * stride, &(trellis.scaled_transitions.*matrices)[matrix + j],
                          trellis.labels, stride},
                         sums);
      const auto is_large = hn::Ge(sums[0], floor);
      store(hn::IfThenElse(is_large, load(&trellis.log_states[next * stride + j]), none),
            reached_next + j);
      if (hn::AllTrue(Tag<T>(), is_large)) continue;
      MaxPlus<T>::product(
          {reached, &(trellis.log_transitions.*matrices)[matrix + j], trellis.labels, stride},
          sums);
      explained &= hn::AllTrue(Tag<T>(), hn::Or(is_large, hn::Eq(sums[0], none)));
    }
    t = next;
  }
  return explained;
}

// For a sweep that has covered the positions from `start` to start + length - 1.
template <class Ring, class T>
HWY_INLINE bool stayed_accurate(const Sweep<Ring, T>& sweep, Trellis<T>& trellis, std::size_t start,
                                std::size_t length) {
  if constexpr (!std::is_same_v<Ring, Scaled<T>>) return true;
  const T floor = accuracy_floor<T>(sweep.labels);
  const bool leftward = sweep.row_step < 0;
  return sweep.total >= floor &&
         (hn::AllTrue(Tag<T>(), hn::Ge(sweep.smallest, splat(floor))) ||
          small_sums_are_unreachable(trellis, leftward ? start + length - 1 : start, length,
                                     leftward));
}

// Fills in the messages and alpha's totals. Returns whether underflow has left them right.
template <class Ring, class T>
HWY_INLINE bool forward_backward(Trellis<T>& trellis, const T* states,
                                 const typename Trellis<T>::Matrices& matrices, bool both,
                                 auto stride) {
  const std::size_t length = trellis.length;
  T* const incoming = trellis.incoming.data();
  T* const totals = trellis.alpha_totals.data();
  auto forward =
      sweep_from<Ring>(0, false, trellis, states, matrices.forward.data(), trellis.alpha.data());
  auto backward = both ? sweep_from<Ring>(length - 1, true, trellis, states,
                                          matrices.backward.data(), trellis.beta.data())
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
  return stayed_accurate(forward, trellis, 0, length) &&
         (!both || stayed_accurate(backward, trellis, 0, length));
}

// products(r) = out(r) times the transitions, for each of these sweeps.
template <class T>
void multiply_together(std::span<const Sweep<Scaled<T>, T>> sweeps, std::size_t stride,
                       T* products) {
  for_each_block<T>(stride, [&](std::size_t j, auto vectors) HWY_ATTR {
    for (std::size_t first = 0; first < sweeps.size(); first += tile_rows) {
      const T* rows[tile_rows];
      for (std::size_t r = 0; r < tile_rows; ++r)
        rows[r] = sweeps[std::min(first + r, sweeps.size() - 1)].out;
      Vec<T> sums[tile_rows][vectors];
      multiply_tile([&](std::size_t r, std::size_t i) { return rows[r][i]; }, sweeps[0].matrix + j,
                    sweeps[0].labels, stride, sums);
      for (std::size_t r = 0; r < tile_rows; ++r) {
        for (std::size_t v = 0; v < vectors; ++v)
          store(sums[r][v], products + (first + r) * stride + j + v * lanes<T>);
      }
    }
  });
}

// Sweeps all chains of a batch in step, so that each read of a large matrix serves them all.
template <class T>
bool sweep_batch(Trellis<T>& trellis, bool leftward) {
  const std::size_t stride = trellis.stride;
  std::vector<std::pair<std::size_t, std::size_t>> chains;  // Length and start, longest first.
  for (std::size_t c = 1; c < trellis.batch.size(); ++c) {
    chains.emplace_back(trellis.batch[c] - trellis.batch[c - 1], trellis.batch[c - 1]);
  }
  std::ranges::sort(chains, std::greater());
  const auto& matrices = trellis.scaled_transitions;
  Buffer<Sweep<Scaled<T>, T>> sweeps;
  for (const auto& [length, start] : chains) {
    sweeps.push_back(sweep_from<Scaled<T>>(leftward ? start + length - 1 : start, leftward, trellis,
                                           trellis.scaled_states.data(),
                                           (leftward ? matrices.backward : matrices.forward).data(),
                                           (leftward ? trellis.beta : trellis.alpha).data()));
  }
  make_room(trellis.scratch, (sweeps.size() + tile_rows) * stride);

  bool accurate = true;
  for (std::size_t t = 0; !sweeps.empty(); ++t) {
    if (t > 0) multiply_together<T>(sweeps, stride, trellis.scratch.data());
    for (std::size_t c = 0; c < sweeps.size(); ++c) {
      const std::size_t position = chains[c].second + t;
      T* const incoming = leftward ? nullptr : &trellis.incoming[position * stride];
      const auto multiplied = [row = &trellis.scratch[c * stride]](std::size_t j, auto& products)
                                  HWY_ATTR {
                                    for (std::size_t v = 0; v < std::size(products); ++v)
                                      products[v] = load(row + j + v * lanes<T>);
                                  };
      t == 0 ? sweeps[c].start(stride, incoming)
             : sweeps[c].step_with(stride, incoming, multiplied);
      if (!leftward) trellis.alpha_totals[position] = sweeps[c].total;
    }
    for (; !sweeps.empty() && chains[sweeps.size() - 1].first == t + 1; sweeps.pop_back()) {
      accurate &= stayed_accurate(sweeps.back(), trellis, chains[sweeps.size() - 1].second, t + 1);
    }
  }
  return accurate;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
