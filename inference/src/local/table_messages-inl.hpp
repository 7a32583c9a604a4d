// Belief propagation through the tables of a Layout. This file is compiled once per target.

#if defined(SEPSET_TABLE_MESSAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_TABLE_MESSAGES_INL
#undef SEPSET_TABLE_MESSAGES_INL
#else
#define SEPSET_TABLE_MESSAGES_INL
#endif

#include "local/free_energy-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <class T, bool Wide>
struct TableMessages : TableNeighbours<local::MessageView<T>, T, Wide> {
  using Base = TableNeighbours<local::MessageView<T>, T, Wide>;
  using Base::block, Base::slots, Base::view, Base::workspace;

  [[nodiscard]] HWY_INLINE std::size_t message(std::size_t k) const { return slots[k].message; }

  HWY_INLINE Vec<T> weight(std::size_t k) const {
    return view.weights == nullptr ? splat<T>(1)
                                   : value_at<Wide>(view.weights + slots[k].first_lane);
  }

  template <class Ring>
  void receive(std::size_t k, T* m) const {
    Vec<T> smallest = splat<T>(Ring::one);
    this->template contract_slot<Ring>(
        k, [&](const local::Link& link, T* to) HWY_ATTR { fetch_weights<Ring>(link, to); },
        [&](std::size_t at, Vec<T> sum) HWY_ATTR {
          sum = within_row<T, Wide>(block, at, sum, Ring::one);
          smallest = hn::Min(smallest, sum);
          store(Ring::to_log(sum), m + at);
        });
    if (HWY_LIKELY((is_sure<Ring, T>(smallest)))) return;
    T* const least = workspace.weights.data();
    store(smallest, least);
    for (std::size_t lane = 0; lane < width<T, Wide>; ++lane) {
      const bool underflowed = !Wide || least[lane] < Ring::template smallest_sure<T>;
      if (underflowed) view.message_in_logs(block, slots[k], lane, m);
    }
  }

  // Writes m(1) - m(0), slot after slot.
  template <class Ring>
  HWY_INLINE void receive_odds(T* odds) const {
    constexpr std::size_t together = Wide ? 1 : lanes<T>;
    for (std::size_t first = 0; first < slots.size(); first += together) {
      const std::size_t count = std::min(together, slots.size() - first);
      if (HWY_LIKELY(pass_slots<Ring>(slots.subspan(first, count), odds + first * width<T, Wide>)))
        continue;
      for (std::size_t k = first; k < first + count; ++k) {
        T* const m = workspace.row.data();
        receive<Ring>(k, m);
        set_value<Wide>(hn::Sub(value_at<Wide>(m, 1), value_at<Wide>(m, 0)),
                        odds + k * width<T, Wide>);
      }
    }
  }

 private:
  HWY_INLINE Vec<T> fetch_odds(const local::Link& link) const {
    const std::int32_t* const addresses = view.addresses + link.first_lane;
    return Wide ? gather_runs(view.messages, addresses) : splat(view.messages[*addresses]);
  }

  template <class Ring>
  HWY_INLINE void fetch_weights(const local::Link& link, T* to) const {
    if (link.states == 2) {
      const auto [first, second] = from_odds<Ring, T>(fetch_odds(link));
      store(first, to);
      return store(second, to + width<T, Wide>);
    }
    this->fetch(view.messages, link, to);
    for (std::size_t at = 0; at < link.states * width<T, Wide>; at += lanes<T>) {
      store(Ring::from_log(hn::Min(load(to + at), splat<T>(0))), to + at);
    }
  }

  template <class Ring>
  HWY_INLINE static bool pass_tables(Vec<T> odds, const T* tables, T* m) {
    const auto entry = [&](std::size_t other, std::size_t own)
                           HWY_ATTR { return value_at<true>(tables, 2 * other + own); };
    return pass_odds<Ring>(odds, entry, m);
  }

  // A wide block has one slot in the lanes. A lone variable puts several of its slots there.
  template <class Ring>
  HWY_INLINE bool pass_slots(std::span<const local::Slot> some, T* m) const {
    const auto link_of = [&](const local::Slot& slot) { return view.layout->links(slot)[0]; };
    if constexpr (Wide) {
      return some[0].rows == 2 &&
             pass_tables<Ring>(fetch_odds(link_of(some[0])), view.tables + some[0].table, m);
    }
    T odds[lanes<T>] = {};
    T tables[4 * lanes<T>];
    for (std::size_t entry = 0; entry < 4; ++entry) store(splat<T>(1), tables + entry * lanes<T>);
    for (std::size_t k = 0; k < some.size(); ++k) {
      if (some[k].rows != 2) return false;
      odds[k] = view.messages[view.addresses[link_of(some[k]).first_lane]];
      for (std::size_t entry = 0; entry < 4; ++entry) {
        tables[entry * lanes<T> + k] = view.tables[some[k].table + entry];
      }
    }
    return pass_tables<Ring>(load(odds), tables, m);
  }
};

template <class Ring, class T>
double update_blocks(const local::MessageView<T>& view, std::span<const local::Block> blocks,
                     local::Workspace<T>& workspace) {
  const auto update = []<class N>(const N& around)
                          HWY_ATTR { return BlockMessages<Ring, N>(around).update(); };
  Vec<T> residual = splat<T>(0);
  for (const local::Block& block : blocks) {
    residual = hn::Max(residual, block.width > 1
                                     ? update(TableMessages<T, true>{{view, block, workspace}})
                                     : update(TableMessages<T, false>{{view, block, workspace}}));
  }
  return lane_max(residual);
}

template <class T>
local::FreeEnergy evaluate_blocks(const local::MessageView<T>& view,
                                  std::span<const local::Block> blocks,
                                  local::Workspace<T>& workspace) {
  local::FreeEnergy totals;
  for (const local::Block& block : blocks) {
    block.width > 1 ? evaluate_block(TableMessages<T, true>{{view, block, workspace}}, totals)
                    : evaluate_block(TableMessages<T, false>{{view, block, workspace}}, totals);
  }
  return totals;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
