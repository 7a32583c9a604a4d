// Finds the simplex of the permutohedral lattice round each point, with a point in each lane
// (Adams, Baek and Davis, 2010, section 3.1). Coordinates are divided by d + 1 throughout.

#if defined(SEPSET_DENSE_EMBED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_DENSE_EMBED_INL
#undef SEPSET_DENSE_EMBED_INL
#else
#define SEPSET_DENSE_EMBED_INL
#endif

#include "dense/kernels.hpp"
#include "sepset/graph/dense_field.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

constexpr std::size_t max_corners = GaussianKernel::max_dimensions + 1;

// Corners is a std::size_t, or a Count, with which the loops unroll and the arrays are registers.
template <class Corners, std::size_t Room>
struct Simplex {
  using Floats = Vec<float>;
  using Words = Vec<std::uint32_t>;

  Corners corners;
  Floats nearest[Room];  // The corner whose coordinates are whole.
  Floats offset[Room];   // The point, less that corner.
  Floats rank[Room];     // Of each offset, from 0 for the largest.

  // Maps the features onto the plane whose coordinates sum to 0, and rounds each coordinate.
  HWY_INLINE void elevate(const float* features, const float* scales) {
    Floats later = splat(0.0F);
    for (std::size_t i = corners - 1; i > 0; --i) {
      const Floats feature = hn::Mul(load(features + (i - 1) * dense::tile_size), splat(scales[i]));
      offset[i] = hn::NegMulAdd(splat<float>(i), feature, later);
      later = hn::Add(later, feature);
    }
    offset[0] = later;
    for (std::size_t i = 0; i < corners; ++i) {
      nearest[i] = hn::Round(offset[i]);
      offset[i] = hn::Sub(offset[i], nearest[i]);
    }
  }

  // Rounding may have left the plane. The coordinates that moved most go back by 1.
  HWY_INLINE void sort() {
    const Floats one = splat(1.0F);
    const Floats count = splat<float>(corners);
    Floats excess = splat(0.0F);
    for (std::size_t i = 0; i < corners; ++i) excess = hn::Add(excess, nearest[i]);
    for (std::size_t i = 0; i < corners; ++i) rank[i] = hn::Add(excess, splat<float>(i));
    for (std::size_t i = 0; i < corners; ++i) {
      for (std::size_t j = i + 1; j < corners; ++j) {
        const Floats swapped = hn::IfThenElseZero(hn::Lt(offset[i], offset[j]), one);
        rank[i] = hn::Add(rank[i], swapped);
        rank[j] = hn::Sub(rank[j], swapped);
      }
    }
    for (std::size_t i = 0; i < corners; ++i) {
      const Floats move = hn::Sub(hn::IfThenElseZero(hn::Lt(rank[i], splat(0.0F)), one),
                                  hn::IfThenElseZero(hn::Ge(rank[i], count), one));
      rank[i] = hn::MulAdd(move, count, rank[i]);
      nearest[i] = hn::Add(nearest[i], move);
      offset[i] = hn::Sub(offset[i], move);
    }
  }

  // Each corner is a step from the last, along the axes in rising order of their offsets. Its
  // weight is the gap between two successive offsets.
  HWY_INLINE void walk(const dense::Embedding& embedding, float* weights, std::uint32_t* lows,
                       std::uint32_t* highs) const {
    const Tag<std::uint32_t> words;
    const dense::Key* const steps = embedding.steps;
    Words low = splat(embedding.origin.low);
    Words high = splat(embedding.origin.high);
    Floats previous = splat(0.0F);
    for (std::size_t i = 0; i < corners; ++i) {
      const Words whole = hn::BitCast(words, hn::ConvertTo(Tag<std::int32_t>(), nearest[i]));
      low = hn::Sub(low, hn::Mul(whole, splat(steps[i].low)));
      high = hn::Sub(high, hn::Mul(whole, splat(steps[i].high)));
      previous = hn::IfThenElse(hn::Eq(rank[i], splat(0.0F)), offset[i], previous);
    }
    previous = hn::Sub(previous, splat(1.0F));
    for (std::size_t corner = 0; corner < corners; ++corner) {
      store(low, lows + corner * dense::tile_size);
      store(high, highs + corner * dense::tile_size);
      Floats next = previous;
      for (std::size_t i = 0; i < corners; ++i) {
        const auto is_next = hn::Eq(rank[i], splat<float>(corners - 1 - corner));
        const auto steps_now = hn::RebindMask(words, is_next);
        next = hn::IfThenElse(is_next, offset[i], next);
        low = hn::IfThenElse(steps_now, hn::Add(low, splat(steps[i].low)), low);
        high = hn::IfThenElse(steps_now, hn::Add(high, splat(steps[i].high)), high);
      }
      store(hn::Max(hn::Sub(next, previous), splat(0.0F)), weights + corner * dense::tile_size);
      previous = next;
    }
  }
};

inline bool embed(const dense::Embedding& embedding, const float* features, float* weights,
                  std::uint32_t* low, std::uint32_t* high) {
  for (std::size_t at = 0; at < embedding.dimensions * dense::tile_size; at += lanes<float>) {
    if (!hn::AllTrue(Tag<float>(), hn::Le(hn::Abs(load(features + at)), splat(embedding.reach))))
      return false;
  }
  const auto run = [&](auto simplex) HWY_ATTR {
    for (std::size_t at = 0; at < dense::tile_size; at += lanes<float>) {
      simplex.elevate(features + at, embedding.scales);
      simplex.sort();
      simplex.walk(embedding, weights + at, low + at, high + at);
    }
  };
  if (embedding.dimensions == 2) {
    run(Simplex<Count<3>, 3>());
  } else if (embedding.dimensions == 5) {
    run(Simplex<Count<6>, 6>());
  } else {
    run(Simplex<std::size_t, max_corners>{embedding.dimensions + 1});
  }
  return true;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
