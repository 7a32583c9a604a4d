// What the update rules ask of a graph. This file is compiled once per target.
//
// Each rule is written once, for a block of variables and its Neighbours. These say where the
// block's numbers are, and work out what reaches it through each of its slots k. A FactorGraph's
// contract tables; a Grid's (grid/neighbours-inl.hpp) have formulas instead.
//
//   rule                    also asks for
//   messages-inl.hpp        message(k), weight(k), receive<Ring>(k, m), receive_odds<Ring>(m)
//   field-inl.hpp           add_expected(shared, scores)
//   map/dual-inl.hpp        share(k), receive(k, m), receive_decided(k, m), send(k, n), states()

#if defined(SEPSET_NEIGHBOURS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_NEIGHBOURS_INL
#undef SEPSET_NEIGHBOURS_INL
#else
#define SEPSET_NEIGHBOURS_INL
#endif

#include <concepts>

#include "local/kernels.hpp"
#include "local/lanes-inl.hpp"
#include "local/rings-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <class N>
concept Neighbours = requires(const N& around, std::size_t k) {
  { N::wide } -> std::convertible_to<bool>;
  { around.block } -> std::convertible_to<const local::Block&>;  // For its sizes alone.
  { around.view.unary } -> std::convertible_to<const typename N::Scalar*>;
  { around.workspace } -> std::convertible_to<local::Workspace<typename N::Scalar>&>;
  { around.row() } -> std::same_as<std::size_t>;     // In the view's arrays of rows.
  { around.arity(k) } -> std::same_as<std::size_t>;  // Of the slot's factor.
};

// One number for each variable of a block, from values[index * width].
template <bool Wide, class T>
HWY_INLINE Vec<T> value_at(const T* values, std::size_t index = 0) {
  return Wide ? load_streaming(values + index * lanes<T>) : splat(values[index]);
}
template <bool Wide, class T>
HWY_INLINE void set_value(Vec<T> value, T* to) {
  if constexpr (Wide) return store(value, to);
  *to = hn::GetLane(value);
}

// Copies the block's own log-potentials to workspace.belief, and returns that.
template <Neighbours N, class T = typename N::Scalar>
HWY_INLINE T* own_scores(const N& around) {
  T* const scores = around.workspace.belief.data();
  const T* const unary = around.view.unary + around.row();
  const std::size_t length = around.block.row_length;
  for (std::size_t at = 0; at < length; at += lanes<T>) store(load(unary + at), scores + at);
  return scores;
}

// A block of a Layout.
template <class View, class T, bool Wide>
struct TableNeighbours {
  using Scalar = T;
  static constexpr bool wide = Wide;

  [[nodiscard]] HWY_INLINE std::size_t row() const { return block.row; }
  [[nodiscard]] HWY_INLINE std::size_t arity(std::size_t k) const {
    return slots[k].num_links + 1U;
  }

  // Copies a neighbour's row from an array that the view's addresses index.
  HWY_INLINE void fetch(const T* rows, const local::Link& link, T* to) const {
    fetch_row<T, Wide>(rows, view.addresses + link.first_lane, view.layout->link_steps(link),
                       link.states, to);
  }

  // Contracts the slot's table with the rows that fetch_link(link, to) gives, and calls
  // take(at, vector) along the result. Past the last state it is arbitrary.
  template <class Ring>
  HWY_INLINE void contract_slot(std::size_t k, auto fetch_link, auto take) const {
    const local::Slot& slot = slots[k];
    T* const weights = workspace.weights.data();
    weigh_rows<Ring, T, Wide>(view.layout->links(slot), fetch_link, weights,
                              workspace.values.data());
    if (const std::size_t band =
            Wide || view.bands == nullptr ? 0 : view.bands[block.first_slot + k];
        band > 0) {
      return contract_band<Ring>(view.tables + slot.table, band, take);
    }
    for (std::size_t at = 0; at < block.row_length; at += lanes<T>) {
      take(at, contract<Ring, T, Wide>(weights, view.tables + slot.table + at, slot.rows,
                                       block.states));
    }
  }

  // For a table whose entry is profile[min(|a - b|, band)], and least outside the band. Every
  // state gets the total at that entry, and then the excess of each diagonal.
  template <class Ring>
  HWY_INLINE void contract_band(const T* profile, std::size_t band, auto take) const {
    const auto zero = static_cast<T>(Ring::zero);
    T* const row = workspace.padded.data() + block.row_length;
    Vec<T> total = splat(zero);
    for (std::size_t at = 0; at < block.row_length; at += lanes<T>) {
      const Vec<T> weight =
          within_row<T, false>(block, at, load(workspace.weights.data() + at), zero);
      store(weight, row + at);
      total = Ring::plus(total, weight);
    }
    for (std::size_t at = 0; at + 1 < band; at += lanes<T>) {
      store(splat(zero), row - at - lanes<T>);
      store(splat(zero), row + block.row_length + at);
    }
    total = std::is_same_v<Ring, MaxProductRing> ? hn::MaxOfLanes(Tag<T>(), total)
                                                 : hn::SumOfLanes(Tag<T>(), total);
    const T far = profile[band];
    const Vec<T> base = Ring::times_plus(total, splat(far), splat(zero));
    for (std::size_t at = 0; at < block.row_length; at += lanes<T>) {
      Vec<T> sum = Ring::times_plus(load(row + at), splat(Ring::excess(profile[0], far)), base);
      for (std::size_t gap = 1; gap < band; ++gap) {
        const Vec<T> both = Ring::plus(load(row + at - gap), load(row + at + gap));
        sum = Ring::times_plus(both, splat(Ring::excess(profile[gap], far)), sum);
      }
      take(at, sum);
    }
  }

  const View& view;
  const local::Block& block;
  local::Workspace<T>& workspace;
  std::span<const local::Slot> slots = view.layout->slots(block);
};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
