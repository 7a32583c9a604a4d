// The arithmetics in which a table is contracted. This file is compiled once per target.

#if defined(SEPSET_RINGS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_RINGS_INL
#undef SEPSET_RINGS_INL
#else
#define SEPSET_RINGS_INL
#endif

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Sums over a table run on probabilities, so that only messages need exp and log.
struct SumProductRing {
  static constexpr double zero = 0;
  static constexpr double one = 1;
  HWY_INLINE static auto times(auto a, auto b) { return hn::Mul(a, b); }
  HWY_INLINE static auto plus(auto a, auto b) { return hn::Add(a, b); }
  HWY_INLINE static auto times_plus(auto a, auto b, auto c) { return hn::MulAdd(a, b, c); }
  HWY_INLINE static auto from_log(auto x) { return exp_or_zero(x); }
  HWY_INLINE static auto to_log(auto x) { return hn::Log(hn::DFromV<decltype(x)>(), x); }
  HWY_INLINE static auto log_ratio(auto a, auto b) { return to_log(hn::Div(a, b)); }
  // What must be added to `base` to give x, which is no less.
  static auto excess(auto x, auto base) { return x - base; }
  // No term exceeds 1, so those lost to underflow cannot have changed a digit of a larger sum.
  template <class T>
  static constexpr T smallest_sure = std::is_same_v<T, float> ? 1e-26 : 1e-280;
};

struct MaxProductRing {
  static constexpr double zero = forbidden;
  static constexpr double one = 0;
  HWY_INLINE static auto times(auto a, auto b) { return hn::Add(a, b); }
  HWY_INLINE static auto plus(auto a, auto b) { return hn::Max(a, b); }
  HWY_INLINE static auto times_plus(auto a, auto b, auto c) { return plus(times(a, b), c); }
  HWY_INLINE static auto from_log(auto x) { return x; }
  HWY_INLINE static auto to_log(auto x) { return x; }
  HWY_INLINE static auto log_ratio(auto a, auto b) { return hn::Sub(a, b); }
  static auto excess(auto x, auto /*base*/) { return x; }
  template <class T>
  static constexpr T smallest_sure = -infinity<T>;
};

// Expectations of log-potentials: 0 times -inf is 0, and no product of probabilities underflows to
// 0, as that would hide a forbidden entry.
struct ExpectationRing {
  static constexpr double zero = 0;
  HWY_INLINE static auto times(auto a, auto b) {
    const auto least = hn::Set(hn::DFromV<decltype(a)>(), std::numeric_limits<double>::min());
    return hn::Min(hn::Max(hn::Mul(a, b), least), hn::Min(a, b));
  }
  HWY_INLINE static auto plus(auto a, auto b) { return hn::Add(a, b); }
  static auto excess(auto x, auto base) { return x - base; }
  HWY_INLINE static auto times_plus(auto probability, auto value, auto sum) {
    const auto possible = hn::Gt(probability, hn::Zero(hn::DFromV<decltype(value)>()));
    return hn::MulAdd(probability, hn::IfThenElseZero(possible, value), sum);
  }
};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
