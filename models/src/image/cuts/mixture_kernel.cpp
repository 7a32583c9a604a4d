// The density of a Mixture, with a pixel in each lane.

#include <algorithm>
#include <vector>

#include "cuts/mixture.hpp"
#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cuts/mixture_kernel.cpp"
#include <hwy/foreach_target.h>

#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// For one vector of pixels. Channel c is at colours + c * stride.
HWY_INLINE void mix(std::span<const float> terms, const float* colours, std::size_t channels,
                    std::size_t stride, float* costs, float* best) {
  Vec<float> largest = splat(-std::numeric_limits<float>::max());
  Vec<float> sum = splat(0.0F);  // Of the densities, over the largest.
  Vec<float> winner = splat(0.0F);
  float component = 0;
  for (const float* term = terms.data(); term != terms.data() + terms.size(); ++component) {
    Vec<float> log_density = splat(*term++);
    for (std::size_t c = 0; c < channels; ++c) {
      Vec<float> white = splat(*term++);
      for (std::size_t k = 0; k <= c; ++k) {
        white = hn::MulAdd(splat(*term++), load(colours + k * stride), white);
      }
      log_density = hn::NegMulAdd(white, white, log_density);
    }
    const auto wins = hn::Gt(log_density, largest);
    const Vec<float> ratio = exp_or_zero(hn::Neg(hn::Abs(hn::Sub(log_density, largest))));
    sum = hn::IfThenElse(wins, hn::MulAdd(sum, ratio, splat(1.0F)), hn::Add(sum, ratio));
    winner = hn::IfThenElse(wins, splat(component), winner);
    largest = hn::Max(largest, log_density);
  }
  store(hn::Neg(hn::Add(largest, hn::Log(Tag<float>(), sum))), costs);
  store(winner, best);
}

void mix_all(std::span<const float> terms, const interactive::Planes& colours, std::size_t first,
             std::span<float> costs, float* best) {
  constexpr std::size_t width = lanes<float>;
  std::vector<float> batch(colours.channels * width);  // Spares the last vector a bounds check.
  float batch_costs[width];
  float batch_best[width];
  for (std::size_t at = 0; at < costs.size(); at += width) {
    const std::size_t count = std::min(width, costs.size() - at);
    const bool is_full = count == width;
    for (std::size_t c = 0; c < colours.channels && !is_full; ++c) {
      std::copy_n(&colours[c][first + at], count, &batch[c * width]);
    }
    mix(terms, is_full ? &colours.values[first + at] : batch.data(), colours.channels,
        is_full ? colours.shape.pixels() : width, is_full ? &costs[at] : batch_costs, batch_best);
    if (!is_full) std::copy_n(batch_costs, count, &costs[at]);
    if (best != nullptr) std::copy_n(batch_best, count, best + at);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

void interactive::Mixture::evaluate(const Planes& colours, std::size_t first,
                                    std::span<float> costs, float* best) const {
  SEPSET_DISPATCH(mix_all)(terms_, colours, first, costs, best);
}

}  // namespace sepset
#endif
