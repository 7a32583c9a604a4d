// Sum-product and max-product on a lattice. Compiled once per target.
//
// Many states are all but impossible at a position, so scaled probabilities underflow all the time,
// and mostly without harm. To know when, a little more than underflow can take is added to every
// message. Messages in both directions are then upper bounds, and so their product bounds the share
// of Z that was added. Only where that share could show does the chain run again on logs.

#if defined(SEPSET_SPARSE_SWEEPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_SPARSE_SWEEPS_INL
#undef SEPSET_SPARSE_SWEEPS_INL
#else
#define SEPSET_SPARSE_SWEEPS_INL
#endif

#include <numeric>
#include <utility>

#include "chain/recursion-inl.hpp"
#include "log_sum.hpp"
#include "sparse_chain/lattice.hpp"
#include "sparse_chain/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// What is added to each state's message.
template <class T>
T underflow_allowance(const Lattice<T>& lattice) {
  return accuracy_floor<T>(lattice.stride) * std::numeric_limits<T>::epsilon();
}

// Brings the link scores into both matrices, in the form that the semiring reads.
template <class Ring, class T>
void weigh_links(Lattice<T>& lattice) {
  if (std::exchange(is_scaled<Ring, T> ? lattice.has_weights : lattice.has_log_weights, true))
    return;
  const T* values = lattice.links.data();
  if constexpr (is_scaled<Ring, T>) {
    make_room(lattice.scratch, lattice.links.size());
    lattice.link_peak = exponentiate(values, lattice.links.size(), lattice.scratch.data());
    values = lattice.scratch.data();
  }
  for (LaneMatrix<T>* matrix : {&lattice.forward, &lattice.backward}) {
    T* const weights = (is_scaled<Ring, T> ? matrix->weights : matrix->log_weights).data();
    const std::uint32_t* const slots = matrix->slots.data();
    for (std::size_t k = 0, end = lattice.graph->links.size(); k < end; ++k)
      weights[slots[k]] = values[k];
  }
}

// Divides a row's states by `total`, and adds its junctions.
template <class Ring, class T>
HWY_INLINE void finish_row(const LaneTerms<Ring, T>& terms, std::size_t stride, std::size_t width,
                           T total, T* row) {
  const Vec<T> scale = splat(Ring::inverse(total));
  for (std::size_t j = 0; j < stride; j += lanes<T>)
    store(Ring::times(load(row + j), scale), row + j);
  for (std::size_t j = stride; j < width; j += lanes<T>) store(terms.product(j, row), row + j);
}

// Carries a message along the chain, in either direction:
//
//   incoming(t, s) = Plus_r out(t-1, r) link(r, s)
//   out(t, s)      = incoming(t, s) state(t, s) / total(t)
template <class Ring, class T>
HWY_NOINLINE void sweep_lattice(const Lattice<T>& lattice, bool leftward, T* out, T* incoming,
                                T* totals) {
  const LaneTerms<Ring, T> terms(leftward ? lattice.backward : lattice.forward);
  const T* const states = (is_scaled<Ring, T> ? lattice.scaled_states : lattice.log_states).data();
  const Vec<T> allowance = splat(underflow_allowance(lattice));
  const std::size_t stride = lattice.stride;
  const std::size_t width = lattice.width;
  const T* previous = nullptr;
  for (std::size_t step = 0, length = lattice.length; step < length; ++step) {
    const std::size_t t = leftward ? length - 1 - step : step;
    T* const row = out + t * width;
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      const Vec<T> message = step == 0 ? splat(Ring::one) : terms.product(j, previous);
      const Vec<T> score = load(states + t * stride + j);
      if (incoming != nullptr) store(message, incoming + t * stride + j);
      store(is_scaled<Ring, T> ? hn::MulAdd(message, score, allowance) : hn::Add(message, score),
            row + j);
    }
    totals[t] = Ring::total(stride, [&](std::size_t j) HWY_ATTR { return load(row + j); });
    finish_row(terms, stride, width, totals[t], row);
    previous = row;
  }
}

// Fills in the messages and beliefs. Returns whether underflow has left them right.
template <class Ring, class T>
bool propagate(Lattice<T>& lattice) {
  const std::size_t stride = lattice.stride;
  weigh_links<Ring>(lattice);
  sweep_lattice<Ring, T>(lattice, false, lattice.alpha.data(), lattice.incoming.data(),
                         lattice.alpha_totals.data());
  sweep_lattice<Ring, T>(lattice, true, lattice.beta.data(), nullptr, lattice.beta_totals.data());

  const T added = underflow_allowance(lattice) * static_cast<T>(stride);
  T noise = 0;
  for (std::size_t t = 0; t < lattice.length; ++t) {
    const T* const incoming = &lattice.incoming[t * stride];
    T* const beta = &lattice.beta[t * lattice.width];
    T* const beliefs = &lattice.beliefs[t * stride];
    const T total = Ring::total(stride, [&](std::size_t j) HWY_ATTR {
      return Ring::times(load(incoming + j), load(beta + j));
    });
    if constexpr (is_scaled<Ring, T>) {
      const T share = added / (total * lattice.beta_totals[t]);
      if (!(share <= std::numeric_limits<T>::epsilon())) return false;
      noise += 2 * share;
    }
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      const Vec<T> scaled = Ring::times(load(beta + j), splat(Ring::inverse(total)));
      store(scaled, beta + j);
      store(Ring::probability(Ring::times(load(incoming + j), scaled)), beliefs + j);
    }
  }
  lattice.noise = std::min(noise, std::numeric_limits<T>::epsilon());
  return true;
}

template <class T>
void sum_product(Lattice<T>& lattice) {
  const std::size_t length = lattice.length;
  const std::size_t stride = lattice.stride;
  for (auto* rows : {&lattice.scaled_states, &lattice.incoming, &lattice.beliefs})
    make_room(*rows, length * stride);
  for (auto* rows : {&lattice.alpha, &lattice.beta}) make_room(*rows, length * lattice.width);
  for (auto* totals : {&lattice.alpha_totals, &lattice.beta_totals}) make_room(*totals, length);

  double peaks = 0;
  for (std::size_t at = 0; at < length * stride; at += stride)
    peaks += exponentiate(&lattice.log_states[at], stride, &lattice.scaled_states[at]);
  const std::span<const T> totals(lattice.alpha_totals.data(), length);
  if (propagate<Scaled<T>>(lattice)) {
    if (length > 1) peaks += static_cast<double>(length - 1) * lattice.link_peak;
    lattice.space = Space::scaled;
    LongProduct<T> product;
    for (const T total : totals) product.multiply(total);
    lattice.log_partition = peaks + product.log();
  } else {
    propagate<LogAdd<T>>(lattice);
    lattice.space = Space::log;
    lattice.log_partition = std::accumulate(totals.begin(), totals.end(), 0.0);
  }
}

template <class T>
void max_product(Lattice<T>& lattice) {
  make_room(lattice.best, lattice.length * lattice.width);
  make_room(lattice.scratch, lattice.length);
  weigh_links<MaxPlus<T>>(lattice);
  sweep_lattice<MaxPlus<T>, T>(lattice, false, lattice.best.data(), nullptr,
                               lattice.scratch.data());
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
