// The updates of TRW-S; dual_kernels.hpp has the equations. This file is compiled once per target.

#if defined(SEPSET_DUAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_DUAL_INL
#undef SEPSET_DUAL_INL
#else
#define SEPSET_DUAL_INL
#endif

#include "local/neighbours-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Has receive(k, m) write m to workspace.incoming, slot after slot, and leaves the belief in
// workspace.belief. Returns its maximum.
template <Neighbours N, class T = typename N::Scalar>
HWY_INLINE Vec<T> gather_belief(const N& around, auto receive) {
  const std::size_t length = around.block.row_length;
  T* const belief = own_scores(around);
  T* m = around.workspace.incoming.data();
  for (std::size_t k = 0; k < around.block.num_slots; ++k, m += length) {
    receive(k, m);
    for (std::size_t at = 0; at < length; at += lanes<T>) {
      store(hn::Add(load(belief + at), load(m + at)), belief + at);
    }
  }
  return row_max<T, N::wide>(around.block, [&](auto at) HWY_ATTR { return load(belief + at); });
}

// Returns the block's share of the bound.
template <Neighbours N, class T = typename N::Scalar>
HWY_INLINE Vec<T> update_dual(const N& around) {
  const local::Block& block = around.block;
  const std::size_t length = block.row_length;
  const Vec<T> peak =
      gather_belief(around, [&](std::size_t k, T* m) HWY_ATTR { around.receive(k, m); });
  const T* const belief = around.workspace.belief.data();
  const T* m = around.workspace.incoming.data();
  for (std::size_t k = 0; k < block.num_slots; ++k, m += length) {
    const Vec<T> share = around.share(k);
    around.send(k, [&](std::size_t at) HWY_ATTR {
      const Vec<T> gap = within_row<T, N::wide>(block, at, hn::Sub(load(belief + at), peak), 0);
      return hn::MulSub(share, gap, load(m + at));
    });
  }
  return peak;
}

// Picks the best states, given those already picked and the messages of the other variables.
template <Neighbours N, class T = typename N::Scalar>
HWY_INLINE Vec<T> decode_block(const N& around) {
  const Vec<T> peak =
      gather_belief(around, [&](std::size_t k, T* m) HWY_ATTR { around.receive_decided(k, m); });
  Vec<T> best = splat<T>(0);
  for (std::size_t s = around.block.states; s-- > 0;) {
    const auto is_best = hn::Eq(value_at<N::wide>(around.workspace.belief.data(), s), peak);
    best = hn::IfThenElse(is_best, splat(static_cast<T>(s)), best);
  }
  set_value<N::wide>(best, around.states());
  return peak;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
