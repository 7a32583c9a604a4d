// The message m(a) = log Plus_b exp(n(b) - w V(a, b)) through an edge in each lane, without a
// table. This file is compiled once per target.

#if defined(SEPSET_PAIR_MESSAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_PAIR_MESSAGES_INL
#undef SEPSET_PAIR_MESSAGES_INL
#else
#define SEPSET_PAIR_MESSAGES_INL
#endif

#include "grid/kernels.hpp"
#include "grid/parabolas.hpp"
#include "grid/products-inl.hpp"
#include "local/messages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// The edges of a slot. A lane of weight 0 has none, and its n may be any finite numbers.
template <class T>
class PairEdges {
 public:
  HWY_INLINE PairEdges(const local::PairCosts<T>& pairs, std::size_t slot, Vec<T> weight,
                       local::Workspace<T>& workspace)
      : weight_(weight), pairs_(pairs), slot_(slot), workspace_(workspace) {}

  HWY_INLINE Vec<T> log_potential(T cost) const {
    return hn::Max(hn::Mul(weight_, splat(-cost)), splat(pairs_.message_floor));
  }
  HWY_INLINE Vec<T> peak() const {
    return hn::Max(log_potential(pairs_.lowest), log_potential(pairs_.highest));
  }

  // It gives 0 in the lanes without an edge.
  HWY_INLINE void pass(MaxProductRing /*ring*/, const T* n, T* m) const {
    const bool attracts = hn::AllFalse(Tag<T>(), hn::Lt(weight_, splat<T>(0)));
    const bool is_linear = pairs_.kind == CompatibilityKind::truncated_linear;
    if (attracts && !is_matrix() && pairs_.band() == 1) return pass_potts(n, m);
    if (attracts && is_linear) return pass_linear(n, m);
    constexpr std::size_t widest_band = 8 * lanes<T>;  // Beyond it, one lane at a time is faster.
    if (attracts && !is_matrix() && pairs_.band() > widest_band) return pass_quadratic(n, m);
    product<MaxProductRing>(n, splat<T>(0), m);
  }

  HWY_NOINLINE void pass(SumProductRing /*ring*/, const T* n, T* m) const {
    const Vec<T> shift = peak();
    product<SumProductRing>(n, shift, m);
    Vec<T> smallest = splat<T>(1);
    for (std::size_t a = 0; a < pairs_.labels; ++a) {
      smallest = hn::Min(smallest, get(m, a));
      put(hn::Add(SumProductRing::to_log(get(m, a)), shift), m, a);
    }
    if (HWY_UNLIKELY(!(is_sure<SumProductRing, T>(smallest))))
      product<LogSumRing>(n, splat<T>(0), m);
  }

  // For two labels, writes m(1) - m(0). Returns false if it underflowed.
  template <class Ring>
  HWY_INLINE bool pass_odds(Vec<T> odds, T* m) const {
    Vec<T> table[4];
    if (is_matrix()) {
      for (std::size_t k = 0; k < 4; ++k) {
        table[k] = Ring::from_log(hn::Sub(log_potential(pairs_.matrices[slot_ % 2][k]), peak()));
      }
    } else {
      const auto [same, different] = from_odds<Ring, T>(hn::Mul(weight_, splat(-pairs_.highest)));
      table[0] = table[3] = same;
      table[1] = table[2] = different;
    }
    const auto entry = [&](std::size_t other, std::size_t own)
                           HWY_ATTR { return table[2 * own + other]; };
    return HWY_NAMESPACE::pass_odds<Ring>(odds, entry, m);
  }

  // Fills a row for each gap with the ring's value of the log-potential less the shift.
  template <class Ring>
  HWY_INLINE const T* kernel(Vec<T> shift) const {
    T* const rows = workspace_.values.data();
    for (std::size_t gap = 0; gap <= pairs_.band(); ++gap) {
      put(Ring::from_log(hn::Sub(log_potential(pairs_.profile[gap]), shift)), rows, gap);
    }
    return rows;
  }

 private:
  [[nodiscard]] HWY_INLINE bool is_matrix() const {
    return pairs_.kind == CompatibilityKind::matrix;
  }
  HWY_INLINE auto has_edge() const { return hn::Ne(weight_, splat<T>(0)); }

  template <class Ring>
  HWY_NOINLINE void product(const T* n, Vec<T> shift, T* to) const {
    const std::size_t labels = pairs_.labels;
    T* const from = workspace_.weights.data();
    const auto present = has_edge();
    for (std::size_t b = 0; b < labels; ++b) {
      put(Ring::from_log(hn::IfThenElseZero(present, get(n, b))), from, b);
    }
    if (!is_matrix()) {
      const T* const rows = kernel<Ring>(shift);
      const auto at_gap = [rows](std::size_t gap) HWY_ATTR { return get(rows, gap); };
      return banded_product<Ring>(labels, pairs_.band(), at_gap, from, to);
    }
    if (std::is_same_v<Ring, SumProductRing> && !pairs_.potentials.empty()) {
      const auto entry = [table = pairs_.potentials[slot_].data()](std::size_t k)
                             HWY_ATTR { return splat(table[k]); };
      dense_product<Ring>(labels, entry, from, to);
      for (std::size_t a = 0; a < labels; ++a)
        put(hn::IfThenElse(present, get(to, a), splat<T>(1)), to, a);
      return;
    }
    const auto entry =
        [*this, shift, costs = pairs_.matrices[slot_ % 2].data()](std::size_t k)
            HWY_ATTR { return Ring::from_log(hn::Sub(log_potential(costs[k]), shift)); };
    dense_product<Ring>(labels, entry, from, to);
  }

  // No label does worse than by leaving the best one at the highest cost.
  HWY_INLINE void pass_potts(const T* n, T* m) const {
    const std::size_t labels = pairs_.labels;
    const auto present = has_edge();
    Vec<T> best = get(n, 0);
    for (std::size_t b = 1; b < labels; ++b) best = hn::Max(best, get(n, b));
    const Vec<T> least = hn::NegMulAdd(weight_, splat(pairs_.highest), best);
    for (std::size_t a = 0; a < labels; ++a)
      put(hn::IfThenElseZero(present, hn::Max(get(n, a), least)), m, a);
  }

  // A pass up the labels, and one down (Felzenszwalb and Huttenlocher, 2006).
  HWY_INLINE void pass_linear(const T* n, T* m) const {
    const std::size_t labels = pairs_.labels;
    const Vec<T> step = weight_;
    const auto present = has_edge();
    Vec<T> running = get(n, 0);
    Vec<T> best = running;
    for (std::size_t a = 0; a < labels; ++a) {
      running = hn::Max(get(n, a), hn::Sub(running, step));
      best = hn::Max(best, running);
      put(running, m, a);
    }
    const Vec<T> least = hn::NegMulAdd(step, splat(pairs_.highest), best);
    for (std::size_t a = labels; a-- > 0;) {
      running = hn::Max(get(m, a), hn::Sub(running, step));
      put(hn::IfThenElseZero(present, hn::Max(running, least)), m, a);
    }
  }

  HWY_NOINLINE void pass_quadratic(const T* n, T* m) const {
    T weights[lanes<T>];
    store(weight_, weights);
    pass_potts(n, m);
    for (std::size_t lane = 0; lane < lanes<T>; ++lane) {
      if (weights[lane] == 0) continue;
      local::raise_to_parabolas(n + lane, m + lane, pairs_.labels, lanes<T>, weights[lane],
                                workspace_.weights.data(), workspace_.values.data());
    }
  }

  Vec<T> weight_;
  const local::PairCosts<T>& pairs_;
  std::size_t slot_;
  local::Workspace<T>& workspace_;
};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
