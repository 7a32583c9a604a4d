// What the kernels on a layout share. This file is compiled once per target.
//
// A kernel is written once for both kinds of block, as a template on `Wide`. A row is
// block.row_length numbers. A value of the variable, such as a row's maximum, is a vector: each
// lane has its own in a wide block, and otherwise all lanes are equal.

#if defined(SEPSET_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_LANES_INL
#undef SEPSET_LANES_INL
#else
#define SEPSET_LANES_INL
#endif

#include "local/layout.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <class T, bool Wide>
constexpr std::size_t width = Wide ? lanes<T> : 1;

template <class T>
HWY_INLINE auto gather_indices(const std::int32_t* addresses, const std::int32_t* steps,
                               std::int32_t state) {
  const hn::Rebind<std::int32_t, Tag<T>> narrow;
  auto indices = hn::LoadU(narrow, addresses);
  if (state > 0) {
    indices = hn::Add(indices, hn::Mul(hn::LoadU(narrow, steps), hn::Set(narrow, state)));
  }
  if constexpr (sizeof(T) == sizeof(std::int32_t)) {
    return indices;
  } else {
    return hn::PromoteTo(hn::RebindToSigned<Tag<T>>(), indices);
  }
}

// base[addresses[lane] + state * steps[lane]] in each lane.
template <class T>
HWY_INLINE Vec<T> gather(const T* base, const std::int32_t* addresses,
                         const std::int32_t* steps = nullptr, std::int32_t state = 0) {
  return hn::GatherIndex(Tag<T>(), base, gather_indices<T>(addresses, steps, state));
}

// The same, for an array with a vector to spare at its end. On a regular graph, the neighbours of a
// block mostly lie in two runs, and two loads are several times faster than a gather.
template <class T>
HWY_INLINE Vec<T> gather_runs(const T* base, const std::int32_t* addresses,
                              const std::int32_t* steps = nullptr, std::int32_t state = 0) {
  constexpr std::int32_t last = lanes<T> - 1;
  const hn::RebindToSigned<Tag<T>> tag;
  const auto indices = gather_indices<T>(addresses, steps, state);
  const std::int32_t first_run = addresses[0] + (state > 0 ? state * steps[0] : 0);
  const std::int32_t second_run = addresses[last] + (state > 0 ? state * steps[last] : 0) - last;
  const auto starts = hn::Sub(indices, hn::Iota(tag, 0));
  const auto in_first = hn::Eq(starts, hn::Set(tag, first_run));
  if (second_run < 0 ||
      !hn::AllTrue(tag, hn::Or(in_first, hn::Eq(starts, hn::Set(tag, second_run))))) {
    return hn::GatherIndex(Tag<T>(), base, indices);
  }
  return hn::IfThenElse(hn::RebindMask(Tag<T>(), in_first), load(base + first_run),
                        load(base + second_run));
}

// A sweep reads its tables in order, but stalls too often for the processor to keep ahead of it.
template <class T>
HWY_INLINE Vec<T> load_streaming(const T* from) {
  constexpr std::uintptr_t distance = 4096;
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(from) + distance;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array.
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));
  return load(from);
}

// The largest, and the sum, of term(at) along a row.
template <class T, bool Wide>
HWY_INLINE Vec<T> row_max(const local::Block& block, auto term) {
  Vec<T> peak = term(std::size_t{0});
  for (std::size_t at = lanes<T>; at < block.row_length; at += lanes<T>) {
    peak = hn::Max(peak, term(at));
  }
  return Wide ? peak : hn::MaxOfLanes(Tag<T>(), peak);
}
template <class T, bool Wide>
HWY_INLINE Vec<T> row_sum(const local::Block& block, auto term) {
  Vec<T> sum = term(std::size_t{0});
  for (std::size_t at = lanes<T>; at < block.row_length; at += lanes<T>) {
    sum = hn::Add(sum, term(at));
  }
  return Wide ? sum : hn::SumOfLanes(Tag<T>(), sum);
}

// `value`, with `padding` in the lanes that lie past the row's last state.
template <class T, bool Wide>
HWY_INLINE Vec<T> within_row(const local::Block& block, std::size_t at, Vec<T> value, T padding) {
  if constexpr (Wide) return value;
  const std::size_t states = std::min<std::size_t>(block.states - at, lanes<T>);
  return hn::IfThenElse(hn::FirstN(Tag<T>(), states), value, splat(padding));
}

// The sum of a value over the block's variables.
template <class T>
HWY_INLINE double block_total(const local::Block& block, Vec<T> value) {
  return lane_sum(hn::IfThenElseZero(hn::FirstN(Tag<T>(), block.size), value));
}

// Copies a neighbour's row to to[state * width + lane]. `base` needs a vector to spare at its end.
template <class T, bool Wide>
HWY_INLINE void fetch_row(const T* base, const std::int32_t* addresses, const std::int32_t* steps,
                          std::size_t states, T* to) {
  if constexpr (Wide) {
    for (std::size_t s = 0; s < states; ++s) {
      store(gather_runs(base, addresses, steps, static_cast<std::int32_t>(s)), to + s * lanes<T>);
    }
  } else if (*steps == 1) {
    for (std::size_t at = 0; at < states; at += lanes<T>) {
      store(load(base + *addresses + at), to + at);
    }
  } else {
    for (std::size_t s = 0; s < states; ++s) to[s] = base[*addresses + s * *steps];
  }
}

// Fills weights[row * width + lane] with the product of the links' values, which fetch(link, to)
// gives. `weights` needs room for the table's rows and one vector, and `values` for a link's.
template <class Ring, class T, bool Wide>
HWY_INLINE void weigh_rows(std::span<const local::Link> links, auto fetch, T* weights, T* values) {
  constexpr std::size_t step = width<T, Wide>;
  const hn::CappedTag<T, step> tag;
  fetch(links[0], weights);
  std::size_t rows = links[0].states;
  for (const local::Link& link : links.subspan(1)) {
    fetch(link, values);
    for (std::size_t row = rows; row-- > 0;) {
      const auto weight = hn::LoadU(tag, weights + row * step);
      T* const to = weights + row * link.states * step;
      for (std::size_t at = 0; at < link.states * step; at += step) {
        hn::StoreU(Ring::times(weight, hn::LoadU(tag, values + at)), tag, to + at);
      }
    }
    rows *= link.states;
  }
}

// One vector of the row Plus_r weights(r) (x) table(r, .). Past the last state it is arbitrary.
template <class Ring, class T, bool Wide>
HWY_INLINE Vec<T> contract(const T* weights, const T* table, std::size_t rows, std::size_t states) {
  const std::size_t stride = states * width<T, Wide>;
  const auto add_row = [&](std::size_t r, Vec<T> sum) HWY_ATTR {
    const Vec<T> weight = Wide ? load(weights + r * lanes<T>) : splat(weights[r]);
    return Ring::times_plus(weight, load_streaming(table + r * stride), sum);
  };
  // Two partial sums hide the latency of each step.
  Vec<T> even = splat(static_cast<T>(Ring::zero));
  Vec<T> odd = even;
  std::size_t r = 0;
  for (; r + 1 < rows; r += 2) {
    even = add_row(r, even);
    odd = add_row(r + 1, odd);
  }
  return Ring::plus(r < rows ? add_row(r, even) : even, odd);
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
