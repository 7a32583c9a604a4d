// Gibbs updates on a layout. This file is compiled once per target.

#include "sampling/kernels.hpp"

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sampling/kernels.cpp"
#include <hwy/foreach_target.h>

#include "sampling/draw-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

using local::Block;
using local::Slot;
using sampling::ChainView;
using Floats = Vec<float>;
using Integers = Vec<std::int32_t>;
constexpr std::size_t step = lanes<float>;

struct Soften {
  HWY_INLINE explicit Soften(const sampling::Softening& softening)
      : scale(splat(static_cast<float>(softening.scale))),
        floor(splat(static_cast<float>(softening.floor))),
        unary_scale(splat(static_cast<float>(softening.unary_scale))) {}
  HWY_INLINE Floats operator()(Floats entry) const { return hn::Max(hn::Mul(scale, entry), floor); }

  HWY_INLINE Floats unary(const float* at) const { return hn::Mul(unary_scale, load(at)); }

  Floats scale;
  Floats floor;
  Floats unary_scale;
};

// The row of a slot's table that the neighbours' states pick: in each lane, or in the only one.
HWY_INLINE Integers wide_row(const ChainView& view, const Slot& slot) {
  const auto states_at = [&](const local::Link& link) HWY_ATTR {
    return gather_runs<std::int32_t>(view.states, view.layout->link_sites(link));
  };
  const std::span<const local::Link> links = view.layout->links(slot);
  Integers row = states_at(links[0]);
  for (const local::Link& link : links.subspan(1)) {
    row = hn::Add(hn::Mul(row, splat(static_cast<std::int32_t>(link.states))), states_at(link));
  }
  return row;
}
HWY_INLINE const float* narrow_row(const ChainView& view, const Block& block, const Slot& slot) {
  std::size_t row = 0;
  for (const local::Link& link : view.layout->links(slot)) {
    row = row * link.states + view.states[*view.layout->link_sites(link)];
  }
  return view.tables + slot.table + row * block.states;
}

// table[choice * stride + lane] in each lane. A few loads and blends are faster than a gather.
HWY_INLINE Floats pick(const float* table, Integers choice, std::size_t choices,
                       std::size_t stride) {
  if (choices > 16) {
    const Integers starts = hn::Mul(choice, splat(static_cast<std::int32_t>(stride)));
    return hn::GatherIndex(Tag<float>(), table, hn::Add(starts, hn::Iota(Tag<std::int32_t>(), 0)));
  }
  Floats picked = load_streaming(table);
  for (std::size_t k = 1; k < choices; ++k) {
    const auto here = hn::Eq(choice, splat(static_cast<std::int32_t>(k)));
    picked = hn::IfThenElse(hn::RebindMask(Tag<float>(), here), load_streaming(table + k * stride),
                            picked);
  }
  return picked;
}

HWY_INLINE float* sums_of(const ChainView& view, const Block& block) {
  return view.sums == nullptr ? nullptr : view.sums + block.row;
}

// Two states need only their log odds.
HWY_INLINE void draw_binary(const ChainView& view, const Block& block, const Soften& soften) {
  Floats odds =
      hn::Sub(soften.unary(view.unary + block.row + step), soften.unary(view.unary + block.row));
  for (const Slot& slot : view.layout->slots(block)) {
    const Integers row = wide_row(view, slot);
    const float* const table = view.tables + slot.table;
    const auto odds_in = [&](auto rows) HWY_ATTR {
      return hn::Sub(soften(pick(table + step, row, rows, 2 * step)),
                     soften(pick(table, row, rows, 2 * step)));
    };
    odds = hn::Add(odds, slot.rows == 2 ? odds_in(Count<2>()) : odds_in(slot.rows));
  }
  const Floats ratio = exp_or_zero(hn::Neg(hn::Abs(odds)));
  const Floats larger = hn::Div(splat(1.0F), hn::Add(splat(1.0F), ratio));
  const Floats smaller = hn::Mul(ratio, larger);
  const auto favours_one = hn::Gt(odds, splat(0.0F));
  const Floats one = hn::IfThenElse(favours_one, larger, smaller);
  const auto drawn =
      hn::RebindMask(Tag<std::int32_t>(), hn::Lt(uniforms<float>(view.key, block.first_site), one));
  store(hn::IfThenElseZero(drawn, splat(1)), view.states + block.first_site);
  if (view.sums == nullptr) return;
  add_to(view.sums + block.row, hn::IfThenElse(favours_one, smaller, larger));
  add_to(view.sums + block.row + step, one);
}

HWY_INLINE void draw_wide(const ChainView& view, const Block& block, const Soften& soften,
                          float* scores) {
  const std::size_t length = block.row_length;
  for (std::size_t at = 0; at < length; at += step) {
    store(soften.unary(view.unary + block.row + at), scores + at);
  }
  for (const Slot& slot : view.layout->slots(block)) {
    const Integers row = wide_row(view, slot);
    for (std::size_t at = 0; at < length; at += step) {
      add_to(scores + at, soften(pick(view.tables + slot.table + at, row, slot.rows, length)));
    }
  }
  const Floats state =
      draw_states(block, scores, sums_of(view, block), uniforms<float>(view.key, block.first_site));
  store(hn::ConvertTo(Tag<std::int32_t>(), state), view.states + block.first_site);
}

HWY_INLINE void draw_narrow(const ChainView& view, const Block& block, const Soften& soften,
                            float* scores) {
  for (std::size_t at = 0; at < block.row_length; at += step) {
    Floats sum = soften.unary(view.unary + block.row + at);
    for (const Slot& slot : view.layout->slots(block)) {
      sum = hn::Add(sum, soften(load(narrow_row(view, block, slot) + at)));
    }
    store(sum, scores + at);
  }
  weigh<false>(block, scores, sums_of(view, block));
  float running = 0;
  for (std::size_t s = 0; s < block.states; ++s) scores[s] = running += scores[s];
  const float threshold = running * hn::GetLane(uniforms<float>(view.key, block.first_site));
  std::size_t state = 0;  // A binary search, without branches to mispredict.
  for (std::size_t left = block.states; left > 1; left -= left / 2) {
    state += static_cast<std::size_t>(scores[state + left / 2 - 1] <= threshold) * (left / 2);
  }
  view.states[block.first_site] = static_cast<std::int32_t>(state);
}

// One row of each large table is read, and the processor cannot guess which.
HWY_INLINE void prefetch_rows(const ChainView& view, const Block& block) {
  if (block.width > 1 || block.states < 8) return;
  for (const Slot& slot : view.layout->slots(block)) {
    const float* const row = narrow_row(view, block, slot);
    __builtin_prefetch(row);
    __builtin_prefetch(row + block.states - 1);
  }
}

void draw_blocks(const ChainView& shared, std::span<const Block> blocks, float* scratch) {
  const ChainView view = shared;  // No store can reach a copy, so it stays in registers.
  const Soften soften(view.softening);
  constexpr std::size_t look_ahead = 8;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    const Block& block = blocks[k];
    if (block.width == 1) {
      if (k + look_ahead < blocks.size()) prefetch_rows(view, blocks[k + look_ahead]);
      draw_narrow(view, block, soften, scratch);
    } else if (block.states == 2) {
      draw_binary(view, block, soften);
    } else {
      draw_wide(view, block, soften, scratch);
    }
  }
}

// The entry of a slot's table that the assignment picks.
HWY_INLINE Floats current_entry(const ChainView& view, const Block& block, const Slot& slot) {
  const std::int32_t* const own = view.states + block.first_site;
  if (block.width == 1) return splat(narrow_row(view, block, slot)[*own]);
  const Integers row_start =
      hn::Mul(wide_row(view, slot), splat(static_cast<std::int32_t>(block.states)));
  return pick(view.tables + slot.table, hn::Add(row_start, load(own)),
              std::size_t{slot.rows} * block.states, step);
}

// Each factor is divided among its variables.
double log_ratio_of_blocks(const ChainView& view, std::span<const Block> blocks,
                           const sampling::Softening& to) {
  const Soften before(view.softening);
  const Soften after(to);
  double total = 0;
  for (const Block& block : blocks) {
    const float* const unary = view.unary + block.row;
    const std::int32_t* const own = view.states + block.first_site;
    Floats sum =
        hn::Mul(hn::Sub(after.unary_scale, before.unary_scale),
                block.width == 1 ? splat(unary[*own]) : pick(unary, load(own), block.states, step));
    for (const Slot& slot : view.layout->slots(block)) {
      const Floats entry = current_entry(view, block, slot);
      const Floats share = splat(1.0F / static_cast<float>(slot.num_links + 1));
      sum = hn::MulAdd(share, hn::Sub(after(entry), before(entry)), sum);
    }
    total += block.width == 1 ? hn::GetLane(sum) : block_total<float>(block, sum);
  }
  return total;
}

constexpr sampling::ChainKernels gibbs_kernels = {draw_blocks, log_ratio_of_blocks};

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

const sampling::ChainKernels& sampling::chain_kernels() { return *SEPSET_DISPATCH(gibbs_kernels); }

}  // namespace sepset
#endif
