// The chain recursion with a chain in each lane, and a vector for each label. Compiled once per
// target.

#if defined(SEPSET_CHAIN_SET_SWEEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_CHAIN_SET_SWEEP_INL
#undef SEPSET_CHAIN_SET_SWEEP_INL
#else
#define SEPSET_CHAIN_SET_SWEEP_INL
#endif

#include <numbers>

#include "chain/semirings-inl.hpp"
#include "chain/set/bundle.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE::bundled {

using V = Vec<double>;
using Mask = hn::Mask<Tag<double>>;
constexpr std::size_t width = lanes<double>;

template <class Ring>
constexpr bool is_scaled = std::is_same_v<Ring, Scaled<double>>;

HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(Tag<double>(), mask); }

HWY_INLINE V log_or_forbidden(V x) {
  return hn::IfThenElse(hn::Gt(x, splat(0.0)), hn::Log(Tag<double>(), x), splat(forbidden));
}

// What to subtract from logs whose highest is `peak`: -inf - -inf would be NaN.
HWY_INLINE V shift_for(V peak) { return hn::IfThenElseZero(hn::Gt(peak, splat(forbidden)), peak); }

// exp(x) for x from -700 to 0, in half the instructions of Highway's, which takes any x:
// 2^k times the Taylor series of exp(x - k log 2).
HWY_INLINE V exp_in_range(V x) {
  const V rounder = splat(0x1.8p52);  // Adding it leaves the nearest integer in the lowest bits.
  const V shifted = hn::MulAdd(x, splat(std::numbers::log2e), rounder);
  const V k = hn::Sub(shifted, rounder);
  constexpr double ln2_high = 0x1.62e42feep-1;  // Short enough that k times it is exact.
  constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  const V rest = hn::NegMulAdd(k, splat(ln2_low), hn::NegMulAdd(k, splat(ln2_high), x));
  double factorial = 479001600;  // 12!
  V series = splat(1 / factorial);
  HWY_UNROLL(12)
  for (int n = 12; n > 0; --n) {
    factorial /= n;
    series = hn::MulAdd(series, rest, splat(1 / factorial));
  }
  const Tag<std::int64_t> bits;
  const auto exponent = hn::ShiftLeft<52>(hn::BitCast(bits, shifted));
  return hn::BitCast(Tag<double>(), hn::Add(hn::BitCast(bits, series), exponent));
}

// Plus_i term(i)
template <class Ring>
HWY_INLINE V sum_over(auto count, auto term) {
  V total = term(0);
  for (std::size_t i = 1; i < count; ++i) total = Ring::plus(total, term(i));
  if constexpr (std::is_same_v<Ring, LogSum<double>>) {
    const V shift = shift_for(total);
    return hn::Add(shift,
                   log_or_forbidden(sum_over<Scaled<double>>(count, [&](std::size_t i) HWY_ATTR {
                     return exp_or_zero(hn::Sub(term(i), shift));
                   })));
  }
  return total;
}

HWY_INLINE V last_rows(const Tile& tile) {
  double last[width];
  for (std::size_t lane = 0; lane < width; ++lane)
    last[lane] = static_cast<double>(tile.length[lane]) - 1;
  return load(last);
}

// Brings a row of log scores into the ring. Returns the log of what it was divided by.
template <class Ring>
HWY_INLINE V import_row(auto labels, auto log_score, V* row) {
  for (std::size_t j = 0; j < labels; ++j) row[j] = log_score(j);
  if constexpr (!is_scaled<Ring>) return splat(0.0);
  const V peak =
      shift_for(sum_over<MaxPlus<double>>(labels, [&](std::size_t j) HWY_ATTR { return row[j]; }));
  const V lowest = splat(std::log(least_scaled));
  const auto scaled = [&](V score)
                          HWY_ATTR { return exp_in_range(hn::Max(hn::Sub(score, peak), lowest)); };
  // Of two scores, one is the peak.
  const V lesser = labels == 2 ? scaled(hn::Min(row[0], row[1])) : peak;
  for (std::size_t j = 0; j < labels; ++j) {
    const V value =
        labels == 2 ? hn::IfThenElse(hn::Lt(row[j], peak), lesser, splat(1.0)) : scaled(row[j]);
    row[j] = hn::IfThenElseZero(hn::Gt(row[j], splat(forbidden)), value);
  }
  return peak;
}

//   out(t, i)        = incoming(t, i) state(t, i)
//   sum(t, j)        = Plus_i out(t, i) transition(i, j)
//   incoming(t+1, j) = sum(t, j) / Plus_i out(t, i)
//
// A lane that has reached its last row stands still.
template <class Ring>
struct Sweep {
  // Raising scores to least_scaled cannot have changed a sum that is above this.
  static constexpr double floor = least_scaled * 1e20;

  V incoming[max_bundled_labels];
  V log_scale;  // The true message is incoming * scale * exp(log_scale).
  V scale;
  bool accurate = true;

  HWY_INLINE void start(auto labels) {
    for (std::size_t j = 0; j < labels; ++j) incoming[j] = splat(Ring::one);
    log_scale = splat(0.0);
    scale = splat(1.0);
  }

  // keep(out, sum) sees the row.
  HWY_INLINE void step(const Bundle& bundle, auto labels, const V* states, V peak, Mask moves,
                       auto keep) {
    const double* const matrix =
        is_scaled<Ring> ? bundle.scaled_transitions.data() : bundle.log_transitions;
    V out[max_bundled_labels];
    V sums[max_bundled_labels];
    for (std::size_t i = 0; i < labels; ++i) out[i] = Ring::times(incoming[i], states[i]);
    for (std::size_t j = 0; j < labels; ++j) {
      sums[j] = sum_over<Ring>(labels, [&](std::size_t i) HWY_ATTR {
        return Ring::times(out[i], splat(matrix[i * labels + j]));
      });
    }
    keep(out, sums);
    if constexpr (is_scaled<Ring>) check(matrix, labels, out, sums, moves);
    const V inverse = normaliser(labels, out, moves);
    if constexpr (is_scaled<Ring>) {
      const V peaks = hn::Add(peak, splat(bundle.transition_peak));
      log_scale = hn::Add(log_scale, hn::IfThenElseZero(moves, peaks));
    }
    for (std::size_t j = 0; j < labels; ++j)
      incoming[j] = hn::IfThenElse(moves, Ring::times(sums[j], inverse), incoming[j]);
  }

  [[nodiscard]] HWY_INLINE V log_factor() const {
    return is_scaled<Ring> ? hn::Add(log_scale, hn::Log(Tag<double>(), scale)) : log_scale;
  }
  [[nodiscard]] HWY_INLINE V log_incoming(std::size_t j) const {
    return is_scaled<Ring> ? log_or_forbidden(incoming[j]) : incoming[j];
  }

 private:
  // The inverse of the row's total, which is booked. In logs its highest entry serves as well.
  HWY_INLINE V normaliser(auto labels, const V* out, Mask moves) {
    const auto entry = [&](std::size_t i) HWY_ATTR { return out[i]; };
    if constexpr (is_scaled<Ring>) {
      const V total = hn::Max(sum_over<Ring>(labels, entry), splat(least_scaled));
      scale = hn::IfThenElse(moves, hn::Mul(scale, total), scale);
      if (any(hn::Or(hn::Lt(scale, splat(least_scaled)), hn::Gt(scale, splat(1 / least_scaled))))) {
        log_scale = log_factor();
        scale = splat(1.0);
      }
      return hn::Div(splat(1.0), total);
    } else {
      const V peak = shift_for(sum_over<MaxPlus<double>>(labels, entry));
      log_scale = hn::Add(log_scale, hn::IfThenElseZero(moves, peak));
      return hn::Neg(peak);
    }
  }

  // A sum below the floor is right only if every one of its terms is forbidden.
  HWY_INLINE void check(const double* matrix, auto labels, const V* out, const V* sums,
                        Mask moves) {
    V smallest = sums[0];
    for (std::size_t j = 1; j < labels; ++j) smallest = hn::Min(smallest, sums[j]);
    if (HWY_LIKELY(!any(hn::And(moves, hn::Lt(smallest, splat(floor)))))) return;
    for (std::size_t j = 0; j < labels; ++j) {
      const Mask is_small = hn::And(moves, hn::Lt(sums[j], splat(floor)));
      if (!any(is_small)) continue;
      const V allowed = sum_over<Ring>(labels, [&](std::size_t i) HWY_ATTR {
        return matrix[i * labels + j] > 0 ? out[i] : splat(0.0);
      });
      accurate &= !any(hn::And(is_small, hn::Gt(allowed, splat(0.0))));
    }
  }
};

}  // namespace sepset::HWY_NAMESPACE::bundled
HWY_AFTER_NAMESPACE();

#endif
