#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/negative_logs.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "grid/negative_logs.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

// Highway's logarithm is right only for numbers that are positive and finite.
HWY_INLINE Vec<float> negative_log(Vec<float> x) {
  const Vec<float> zero = splat(0.0F);
  const auto is_usual = hn::And(hn::Gt(x, zero), hn::Lt(x, splat(infinity<float>)));
  const Vec<float> otherwise = hn::IfThenElse(hn::Eq(x, zero), splat(infinity<float>), splat(NAN));
  const Vec<float> log = hn::Log(Tag<float>(), hn::IfThenElse(is_usual, x, splat(1.0F)));
  return hn::IfThenElse(is_usual, hn::Neg(log), otherwise);
}

void negative_logs(std::span<float> values) {
  for (; values.size() >= lanes<float>; values = values.subspan(lanes<float>)) {
    store(negative_log(load(values.data())), values.data());
  }
  float rest[lanes<float>] = {};
  std::ranges::copy(values, rest);
  store(negative_log(load(rest)), rest);
  std::copy_n(rest, values.size(), values.begin());
}

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void sepset::take_negative_logs(std::span<float> values) { SEPSET_DISPATCH(negative_logs)(values); }
#endif
