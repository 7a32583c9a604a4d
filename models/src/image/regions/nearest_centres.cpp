#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "regions/nearest_centres.cpp"
#include <hwy/foreach_target.h>

#include "regions/nearest_centres.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

HWY_INLINE void search_with(const CentreSearch& search, auto channels, State* nearest) {
  const std::size_t plane = search.colours->shape.pixels();
  const float* const colours = search.colours->values.data() + search.first_pixel;
  for (std::size_t at = 0; at < search.count; at += lanes<float>) {
    const Vec<float> x = hn::MulAdd(hn::Iota(Tag<float>(), static_cast<float>(at)),
                                    splat(search.step), splat(search.x));
    Vec<float> least = splat(infinity<float>);
    Vec<State> best = splat(search.candidates[0]);
    for (const State candidate : search.candidates) {
      const float* const centre = search.centres + candidate * (3 + channels);
      const float dy = search.y - centre[1];
      const float dz = search.z - centre[2];
      const Vec<float> dx = hn::Sub(x, splat(centre[0]));
      Vec<float> distance = hn::MulAdd(dx, dx, splat(dy * dy + dz * dz));
      for (std::size_t c = 0; c < channels; ++c) {
        const Vec<float> gap = hn::Sub(load(colours + c * plane + at), splat(centre[3 + c]));
        distance = hn::MulAdd(gap, gap, distance);
      }
      const auto is_nearer = hn::RebindMask(Tag<State>(), hn::Lt(distance, least));
      best = hn::IfThenElse(is_nearer, splat(candidate), best);
      least = hn::Min(distance, least);
    }
    store(best, nearest + at);
  }
}

void search_centres(const CentreSearch& search, State* nearest) {
  if (search.colours->channels == 3) return search_with(search, Count<3>(), nearest);
  search_with(search, search.colours->channels, nearest);
}

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void sepset::find_nearest_centres(const CentreSearch& search, State* nearest) {
  SEPSET_DISPATCH(search_centres)(search, nearest);
}
#endif
