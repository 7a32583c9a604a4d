// The updates of belief propagation. This file is compiled once per target.

#if defined(SEPSET_MESSAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_MESSAGES_INL
#undef SEPSET_MESSAGES_INL
#else
#define SEPSET_MESSAGES_INL
#endif

#include "local/kernels.hpp"
#include "local/lanes-inl.hpp"
#include "local/rings-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Computes the messages m into one block, and from them the messages n out of it.
template <class Ring, class T, bool Wide>
class BlockMessages {
 public:
  HWY_INLINE BlockMessages(const local::MessageView<T>& view, const local::Block& block,
                           local::Workspace<T>& workspace)
      : view_(view), block_(block), slots_(view.layout->slots(block)), workspace_(workspace) {}

  // Returns the residual: the largest change of a belief, or of a log message times its belief.
  HWY_INLINE Vec<T> update() { return block_.states == 2 ? update_odds() : update_rows(); }

  // Leaves m in workspace.incoming, slot after slot, and the log belief in workspace.belief.
  HWY_INLINE void receive_all() {
    const std::size_t length = block_.row_length;
    T* const belief = workspace_.belief.data();
    T* m = workspace_.incoming.data();
    const T* sum = view_.unary + block_.row;
    for (const local::Slot& slot : slots_) {
      receive(slot, m);
      for (std::size_t at = 0; at < length; at += lanes<T>) {
        store(hn::MulAdd(weight_of(slot), load(m + at), load(sum + at)), belief + at);
      }
      sum = belief;
      m += length;
    }
    const Vec<T> peak = row_max<T, Wide>(block_, [&](auto at) HWY_ATTR { return load(sum + at); });
    for (std::size_t at = 0; at < length; at += lanes<T>) {
      store(hn::Sub(load(sum + at), peak), belief + at);
    }
  }

  HWY_INLINE Vec<T> weight_of(const local::Slot& slot) const {
    return view_.weights == nullptr ? splat<T>(1) : value_at(view_.weights + slot.first_lane);
  }

  HWY_INLINE static Vec<T> value_at(const T* values, std::size_t index = 0) {
    return Wide ? load_streaming(values + index * lanes<T>) : splat(values[index]);
  }

 private:
  HWY_INLINE static void set_value(Vec<T> value, T* to) {
    if constexpr (Wide) return store(value, to);
    *to = hn::GetLane(value);
  }

  // One number for each of two states.
  struct Pair {
    Vec<T> first;
    Vec<T> second;
  };

  HWY_INLINE static Pair from_odds(Vec<T> odds) {
    const Vec<T> lesser = Ring::from_log(hn::Neg(hn::Abs(odds)));
    const auto favours_second = hn::Gt(odds, splat<T>(0));
    return {hn::IfThenElse(favours_second, lesser, splat<T>(Ring::one)),
            hn::IfThenElse(favours_second, splat<T>(Ring::one), lesser)};
  }

  HWY_INLINE Vec<T> fetch_odds(const local::Link& link) const {
    const std::int32_t* const addresses = view_.addresses + link.first_lane;
    return Wide ? gather_runs(view_.messages, addresses) : splat(view_.messages[*addresses]);
  }

  HWY_INLINE void fetch(const local::Link& link, T* to) const {
    if (link.states == 2) {
      const auto [first, second] = from_odds(fetch_odds(link));
      store(first, to);
      return store(second, to + width<T, Wide>);
    }
    fetch_row<T, Wide>(view_.messages, view_.addresses + link.first_lane,
                       view_.layout->link_steps(link), link.states, to);
    for (std::size_t at = 0; at < link.states * width<T, Wide>; at += lanes<T>) {
      store(Ring::from_log(hn::Min(load(to + at), splat<T>(0))), to + at);
    }
  }

  HWY_INLINE static bool is_sure(Vec<T> sum) {
    return hn::AllFalse(Tag<T>(), hn::Lt(sum, splat(Ring::template smallest_sure<T>)));
  }

  void receive(const local::Slot& slot, T* m) {
    T* const weights = workspace_.weights.data();
    weigh_rows<Ring, T, Wide>(
        view_.layout->links(slot),
        [&](const local::Link& link, T* to) HWY_ATTR { fetch(link, to); }, weights,
        workspace_.values.data());
    Vec<T> smallest = splat<T>(Ring::one);
    for (std::size_t at = 0; at < block_.row_length; at += lanes<T>) {
      Vec<T> sum = contract<Ring, T, Wide>(weights, view_.tables + slot.table + at, slot.rows,
                                           block_.states);
      sum = within_row<T, Wide>(block_, at, sum, Ring::one);
      smallest = hn::Min(smallest, sum);
      store(Ring::to_log(sum), m + at);
    }
    if (HWY_LIKELY(is_sure(smallest))) return;
    store(smallest, weights);
    for (std::size_t lane = 0; lane < width<T, Wide>; ++lane) {
      const bool underflowed = !Wide || weights[lane] < Ring::template smallest_sure<T>;
      if (underflowed) view_.message_in_logs(block_, slot, lane, m);
    }
  }

  // Writes m(1) - m(0) for a 2 by 2 table in each lane. Returns false if it underflowed.
  HWY_INLINE static bool pass_odds(Vec<T> odds, const T* tables, T* m) {
    const Pair weights = from_odds(odds);
    const auto sum_for = [&](std::size_t state) HWY_ATTR {
      return Ring::times_plus(
          weights.first, load_streaming(tables + state * lanes<T>),
          Ring::times(weights.second, load_streaming(tables + (2 + state) * lanes<T>)));
    };
    const Pair sums{sum_for(0), sum_for(1)};
    store(Ring::log_ratio(sums.second, sums.first), m);
    return is_sure(hn::Min(sums.first, sums.second));
  }

  // A wide block has one slot in the lanes. A lone variable puts several of its slots there.
  HWY_INLINE bool pass_odds(std::span<const local::Slot> slots, T* m) const {
    const auto link_of = [&](const local::Slot& slot) { return view_.layout->links(slot)[0]; };
    if constexpr (Wide) {
      return slots[0].rows == 2 &&
             pass_odds(fetch_odds(link_of(slots[0])), view_.tables + slots[0].table, m);
    }
    T odds[lanes<T>] = {};
    T tables[4 * lanes<T>];
    for (std::size_t entry = 0; entry < 4; ++entry) store(splat<T>(1), tables + entry * lanes<T>);
    for (std::size_t k = 0; k < slots.size(); ++k) {
      if (slots[k].rows != 2) return false;
      odds[k] = view_.messages[view_.addresses[link_of(slots[k]).first_lane]];
      for (std::size_t entry = 0; entry < 4; ++entry) {
        tables[entry * lanes<T> + k] = view_.tables[slots[k].table + entry];
      }
    }
    return pass_odds(load(odds), tables, m);
  }

  // Leaves m(1) - m(0) in workspace.incoming, slot after slot.
  HWY_INLINE void receive_odds() {
    constexpr std::size_t together = Wide ? 1 : lanes<T>;
    for (std::size_t k = 0; k < slots_.size(); k += together) {
      const auto slots = slots_.subspan(k, std::min(together, slots_.size() - k));
      T* odds = &workspace_.incoming[k * width<T, Wide>];
      if (HWY_LIKELY(pass_odds(slots, odds))) continue;
      for (const local::Slot& slot : slots) {
        T* const m = workspace_.row.data();
        receive(slot, m);
        set_value(hn::Sub(value_at(m, 1), value_at(m, 0)), odds++);
      }
    }
  }

  HWY_INLINE Vec<T> damped(Vec<T> fresh, Vec<T> old) const {
    return hn::MulAdd(splat(view_.damping), hn::Sub(old, fresh), fresh);
  }

  HWY_INLINE Vec<T> update_odds() {
    const T* const unary = view_.unary + block_.row;
    receive_odds();
    const T* const incoming = workspace_.incoming.data();
    Vec<T> odds = hn::Sub(value_at(unary, 1), value_at(unary, 0));
    for (std::size_t k = 0; k < slots_.size(); ++k) {
      odds = hn::MulAdd(weight_of(slots_[k]), value_at(incoming, k), odds);
    }
    Vec<T> change = splat<T>(0);
    for (std::size_t k = 0; k < slots_.size(); ++k) {
      const Vec<T> old = value_at(view_.messages + slots_[k].message);
      const Vec<T> n =
          hn::Clamp(hn::Sub(odds, value_at(incoming, k)), splat(view_.floor), splat(-view_.floor));
      change = hn::Max(change, hn::Abs(hn::Sub(n, old)));
      set_value(damped(n, old), view_.new_messages + slots_[k].message);
    }
    const Vec<T> ratio = exp_or_zero(hn::Neg(hn::Abs(odds)));
    const Vec<T> lesser = hn::Div(ratio, hn::Add(ratio, splat<T>(1)));
    const Vec<T> belief =
        hn::IfThenElse(hn::Gt(odds, splat<T>(0)), hn::Sub(splat<T>(1), lesser), lesser);
    T* const kept = view_.beliefs + block_.row + width<T, Wide>;
    const Vec<T> residual =
        hn::Max(hn::Mul(change, lesser), hn::Abs(hn::Sub(belief, value_at(kept))));
    set_value(belief, kept);
    return residual;
  }

  HWY_INLINE Vec<T> update_rows() {
    receive_all();
    const std::size_t length = block_.row_length;
    const T* const log_belief = workspace_.belief.data();
    T* const belief = workspace_.row.data();
    const Vec<T> total = row_sum<T, Wide>(block_, [&](std::size_t at) HWY_ATTR {
      store(exp_or_zero(load(log_belief + at)), belief + at);
      return load(belief + at);
    });
    const Vec<T> scale = hn::Div(splat<T>(1), total);
    T* const kept = view_.beliefs + block_.row;
    Vec<T> residual = splat<T>(0);
    for (std::size_t at = 0; at < length; at += lanes<T>) {
      const Vec<T> probability = hn::Mul(load(belief + at), scale);
      residual = hn::Max(residual, hn::Abs(hn::Sub(probability, load(kept + at))));
      store(probability, kept + at);
    }
    const T* m = workspace_.incoming.data();
    for (const local::Slot& slot : slots_) {
      const auto cavity = [&](std::size_t at)
                              HWY_ATTR { return hn::Sub(load(log_belief + at), load(m + at)); };
      const Vec<T> peak = row_max<T, Wide>(block_, cavity);
      for (std::size_t at = 0; at < length; at += lanes<T>) {
        const Vec<T> old = load(view_.messages + slot.message + at);
        const Vec<T> n = hn::Max(hn::Sub(cavity(at), peak), splat(view_.floor));
        residual = hn::Max(residual, hn::Mul(hn::Abs(hn::Sub(n, old)), load(kept + at)));
        store(damped(n, old), view_.new_messages + slot.message + at);
      }
      m += length;
    }
    return residual;
  }

  const local::MessageView<T>& view_;
  const local::Block& block_;
  std::span<const local::Slot> slots_;
  local::Workspace<T>& workspace_;
};

template <class Ring, class T>
double update_blocks(const local::MessageView<T>& view, std::span<const local::Block> blocks,
                     local::Workspace<T>& workspace) {
  Vec<T> residual = splat<T>(0);
  for (const local::Block& block : blocks) {
    residual = hn::Max(
        residual, block.width > 1 ? BlockMessages<Ring, T, true>(view, block, workspace).update()
                                  : BlockMessages<Ring, T, false>(view, block, workspace).update());
  }
  return lane_max(residual);
}

template <class T>
void exponentiate(std::span<T> values) {
  for (std::size_t at = 0; at < values.size(); at += lanes<T>) {
    store(exp_or_zero(load(&values[at])), &values[at]);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
