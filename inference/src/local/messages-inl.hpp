// The updates of belief propagation; kernels.hpp has the equations. This file is compiled once per
// target.

#if defined(SEPSET_MESSAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_MESSAGES_INL
#undef SEPSET_MESSAGES_INL
#else
#define SEPSET_MESSAGES_INL
#endif

#include "local/neighbours-inl.hpp"
#include "local/rings-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// One number for each of two states.
template <class T>
struct StatePair {
  Vec<T> first;
  Vec<T> second;
};

// The larger of the two is the ring's 1.
template <class Ring, class T>
HWY_INLINE StatePair<T> from_odds(Vec<T> odds) {
  const Vec<T> lesser = Ring::from_log(hn::Neg(hn::Abs(odds)));
  const auto favours_second = hn::Gt(odds, splat<T>(0));
  return {hn::IfThenElse(favours_second, lesser, splat<T>(Ring::one)),
          hn::IfThenElse(favours_second, splat<T>(Ring::one), lesser)};
}

template <class Ring, class T>
HWY_INLINE bool is_sure(Vec<T> sum) {
  return hn::AllFalse(Tag<T>(), hn::Lt(sum, splat(Ring::template smallest_sure<T>)));
}

// Writes m(1) - m(0) for a 2 by 2 table in each lane, which is entry(the other's state, own state).
// Returns false if it underflowed.
template <class Ring, class T>
HWY_INLINE bool pass_odds(Vec<T> odds, auto entry, T* m) {
  const StatePair<T> weights = from_odds<Ring, T>(odds);
  const auto sum_for = [&](std::size_t state) HWY_ATTR {
    return Ring::times_plus(weights.first, entry(0, state),
                            Ring::times(weights.second, entry(1, state)));
  };
  const StatePair<T> sums{sum_for(0), sum_for(1)};
  store(Ring::log_ratio(sums.second, sums.first), m);
  return is_sure<Ring, T>(hn::Min(sums.first, sums.second));
}

// Computes the messages m into one block, and from them the messages n out of it.
template <class Ring, Neighbours N>
class BlockMessages {
  using T = typename N::Scalar;
  static constexpr bool wide = N::wide;

 public:
  HWY_INLINE explicit BlockMessages(const N& around)
      : around_(around), view_(around.view), block_(around.block), workspace_(around.workspace) {}

  // Returns the residual: the largest change of a belief, or of a log message times its belief.
  // Where a message falls far, the belief that counts is the one its old value gave the factor.
  // Otherwise strong potentials, with every belief at 0 or 1, would look converged at once.
  HWY_INLINE Vec<T> update() { return block_.states == 2 ? update_odds() : update_rows(); }

  // Leaves m in workspace.incoming, slot after slot, and the log belief in workspace.belief.
  HWY_INLINE void receive_all() {
    const std::size_t length = block_.row_length;
    T* const belief = workspace_.belief.data();
    T* m = workspace_.incoming.data();
    const T* sum = view_.unary + around_.row();
    for (std::size_t k = 0; k < block_.num_slots; ++k) {
      around_.template receive<Ring>(k, m);
      const Vec<T> weight = around_.weight(k);
      for (std::size_t at = 0; at < length; at += lanes<T>) {
        store(hn::MulAdd(weight, load(m + at), load(sum + at)), belief + at);
      }
      sum = belief;
      m += length;
    }
    const Vec<T> peak = row_max<T, wide>(block_, [&](auto at) HWY_ATTR { return load(sum + at); });
    for (std::size_t at = 0; at < length; at += lanes<T>) {
      store(hn::Sub(load(sum + at), peak), belief + at);
    }
  }

 private:
  HWY_INLINE Vec<T> damped(Vec<T> fresh, Vec<T> old) const {
    return hn::MulAdd(splat(view_.damping), hn::Sub(old, fresh), fresh);
  }

  // The largest log belief that a state had before its message fell by more than 1.
  HWY_INLINE static Vec<T> most_lost(Vec<T> most, Vec<T> log_belief, Vec<T> fall) {
    return hn::IfThenElse(hn::Gt(fall, splat<T>(1)), hn::Max(most, hn::Add(log_belief, fall)),
                          most);
  }
  HWY_INLINE static Vec<T> with_lost(Vec<T> residual, Vec<T> lost) {
    if (hn::AllTrue(Tag<T>(), hn::Lt(lost, splat<T>(-40)))) return residual;
    return hn::Max(residual, exp_or_zero(hn::Min(lost, splat<T>(0))));
  }

  HWY_INLINE Vec<T> update_odds() {
    const T* const unary = view_.unary + around_.row();
    T* const incoming = workspace_.incoming.data();
    around_.template receive_odds<Ring>(incoming);
    Vec<T> odds = hn::Sub(value_at<wide>(unary, 1), value_at<wide>(unary, 0));
    for (std::size_t k = 0; k < block_.num_slots; ++k) {
      odds = hn::MulAdd(around_.weight(k), value_at<wide>(incoming, k), odds);
    }
    Vec<T> change = splat<T>(0);
    Vec<T> lost = splat(-infinity<T>);
    for (std::size_t k = 0; k < block_.num_slots; ++k) {
      const Vec<T> old = value_at<wide>(view_.messages + around_.message(k));
      const Vec<T> n = hn::Clamp(hn::Sub(odds, value_at<wide>(incoming, k)), splat(view_.floor),
                                 splat(-view_.floor));
      change = hn::Max(change, hn::Abs(hn::Sub(n, old)));
      const Vec<T> towards_belief = hn::Mul(hn::Sub(n, old), hn::CopySign(splat<T>(1), odds));
      lost = most_lost(lost, hn::Neg(hn::Abs(odds)), towards_belief);
      set_value<wide>(damped(n, old), view_.new_messages + around_.message(k));
    }
    const Vec<T> ratio = exp_or_zero(hn::Neg(hn::Abs(odds)));
    const Vec<T> lesser = hn::Div(ratio, hn::Add(ratio, splat<T>(1)));
    const Vec<T> belief =
        hn::IfThenElse(hn::Gt(odds, splat<T>(0)), hn::Sub(splat<T>(1), lesser), lesser);
    T* const kept = view_.beliefs + around_.row() + width<T, wide>;
    const Vec<T> residual =
        hn::Max(hn::Mul(change, lesser), hn::Abs(hn::Sub(belief, value_at<wide>(kept))));
    set_value<wide>(belief, kept);
    return with_lost(residual, lost);
  }

  HWY_INLINE Vec<T> update_rows() {
    receive_all();
    const std::size_t length = block_.row_length;
    const T* const log_belief = workspace_.belief.data();
    T* const belief = workspace_.row.data();
    const Vec<T> total = row_sum<T, wide>(block_, [&](std::size_t at) HWY_ATTR {
      store(exp_or_zero(load(log_belief + at)), belief + at);
      return load(belief + at);
    });
    const Vec<T> scale = hn::Div(splat<T>(1), total);
    T* const kept = view_.beliefs + around_.row();
    Vec<T> residual = splat<T>(0);
    for (std::size_t at = 0; at < length; at += lanes<T>) {
      const Vec<T> probability = hn::Mul(load(belief + at), scale);
      residual = hn::Max(residual, hn::Abs(hn::Sub(probability, load(kept + at))));
      store(probability, kept + at);
    }
    const T* m = workspace_.incoming.data();
    Vec<T> lost = splat(-infinity<T>);
    for (std::size_t k = 0; k < block_.num_slots; ++k) {
      const T* const olds = view_.messages + around_.message(k);
      T* const news = view_.new_messages + around_.message(k);
      const auto cavity = [&](std::size_t at)
                              HWY_ATTR { return hn::Sub(load(log_belief + at), load(m + at)); };
      const Vec<T> peak = row_max<T, wide>(block_, cavity);
      for (std::size_t at = 0; at < length; at += lanes<T>) {
        const Vec<T> old = load(olds + at);
        const Vec<T> n = hn::Max(hn::Sub(cavity(at), peak), splat(view_.floor));
        residual = hn::Max(residual, hn::Mul(hn::Abs(hn::Sub(n, old)), load(kept + at)));
        lost = most_lost(lost, load(log_belief + at), hn::Sub(old, n));
        store(damped(n, old), news + at);
      }
      m += length;
    }
    return with_lost(residual, lost);
  }

  const N& around_;
  decltype(N::view) view_;
  const local::Block& block_;
  local::Workspace<T>& workspace_;
};

// The two logs of a binary message, of which the larger is 0.
template <bool Wide, class T>
HWY_INLINE void odds_to_row(Vec<T> odds, T* row) {
  store(hn::Min(hn::Neg(odds), splat<T>(0)), row);
  store(hn::Min(odds, splat<T>(0)), row + width<T, Wide>);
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
