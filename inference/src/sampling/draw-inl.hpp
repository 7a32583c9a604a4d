// Draws a state from its scores, on any layout. This file is compiled once per target.

#if defined(SEPSET_DRAW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_DRAW_INL
#undef SEPSET_DRAW_INL
#else
#define SEPSET_DRAW_INL
#endif

#include "local/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Chris Wellons's lowbias32, a bijection.
template <class Bits>
HWY_INLINE Bits mix(Bits x) {
  const hn::DFromV<Bits> tag;
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(tag, 0x7feb352dU));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<15>(x)), hn::Set(tag, 0x846ca68bU));
  return hn::Xor(x, hn::ShiftRight<16>(x));
}

// A number for each site from `first` on, strictly between 0 and 1.
template <class T>
HWY_INLINE Vec<T> uniforms(std::uint64_t key, std::uint32_t first) {
  const hn::Rebind<std::uint32_t, Tag<T>> tag;
  const auto sites = hn::Add(hn::Iota(tag, 0), hn::Set(tag, first));
  const auto once = mix(hn::Add(sites, hn::Set(tag, static_cast<std::uint32_t>(key))));
  const auto twice = mix(hn::Xor(once, hn::Set(tag, static_cast<std::uint32_t>(key >> 32))));
  const auto top = hn::BitCast(hn::RebindToSigned<decltype(tag)>(), hn::ShiftRight<9>(twice));
  if constexpr (std::is_same_v<T, float>) {
    return hn::MulAdd(hn::ConvertTo(Tag<T>(), top), splat<T>(0x1p-23), splat<T>(0x1p-24));
  } else {
    return hn::MulAdd(hn::PromoteTo(Tag<T>(), top), splat<T>(0x1p-23), splat<T>(0x1p-24));
  }
}

template <class T>
HWY_INLINE void add_to(T* sums, Vec<T> value) {
  store(hn::Add(load(sums), value), sums);
}

// Turns a row of scores into weights, adds their shares to `sums` unless that is null, and returns
// their total.
template <bool Wide, class T>
HWY_INLINE Vec<T> weigh(const local::Block& block, T* row, T* sums) {
  const Vec<T> peak =
      row_max<T, Wide>(block, [&](std::size_t at) HWY_ATTR { return load(row + at); });
  const Vec<T> total = row_sum<T, Wide>(block, [&](std::size_t at) HWY_ATTR {
    store(exp_or_zero(hn::Sub(load(row + at), peak)), row + at);
    return load(row + at);
  });
  if (sums == nullptr) return total;
  const Vec<T> scale = hn::Div(splat<T>(1), total);
  for (std::size_t at = 0; at < block.row_length; at += lanes<T>) {
    add_to(sums + at, hn::Mul(load(row + at), scale));
  }
  return total;
}

// For a wide block. The state drawn is the number of running sums that do not exceed u * total. The
// last of them is the total itself, to the bit, so a state of weight 0 is never drawn.
template <class T>
HWY_INLINE Vec<T> draw_states(const local::Block& block, T* scores, T* sums, Vec<T> u) {
  const Vec<T> threshold = hn::Mul(weigh<true>(block, scores, sums), u);
  Vec<T> running = splat<T>(0);
  Vec<T> state = splat<T>(0);
  for (std::size_t at = 0; at + lanes<T> < block.row_length; at += lanes<T>) {
    running = hn::Add(running, load(scores + at));
    state = hn::Add(state, hn::IfThenElseZero(hn::Le(running, threshold), splat<T>(1)));
  }
  return state;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
