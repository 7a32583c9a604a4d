// Products with a LaneMatrix, in the semirings of the chain. Compiled once per target.

#if defined(SEPSET_SPARSE_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_SPARSE_PRODUCTS_INL
#undef SEPSET_SPARSE_PRODUCTS_INL
#else
#define SEPSET_SPARSE_PRODUCTS_INL
#endif

#include <algorithm>

#include "chain/semirings-inl.hpp"
#include "sparse_chain/lane_matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// LogSum, for terms that come one at a time.
template <class T>
struct LogAdd : LogSum<T> {
  using V = Vec<T>;

  static HWY_NOINLINE V plus(V a, V b) {
    const V peak = hn::Max(a, b);
    const V below = hn::Sub(hn::Min(a, b), hn::Max(peak, splat(std::numeric_limits<T>::lowest())));
    return hn::Add(peak, hn::Log1p(Tag<T>(), exp_or_zero(below)));
  }
  static HWY_INLINE V times_plus(V a, V b, V sum) { return plus(hn::Add(a, b), sum); }
};

template <class Ring, class T>
constexpr bool is_scaled = std::is_same_v<Ring, Scaled<T>>;

// Positions that share the reading of a term, where they do not wait for one another.
constexpr std::size_t tile_positions = 4;

// A matrix's terms. Its pointers are local, so no store can be taken to change them.
template <class Ring, class T>
struct LaneTerms {
  const std::uint32_t* starts;
  const std::uint32_t* sources;
  const typename LaneMatrix<T>::Lane* picks;
  const T* weights;

  HWY_INLINE explicit LaneTerms(const LaneMatrix<T>& matrix)
      : starts(matrix.starts.data()),
        sources(matrix.sources.data()),
        picks(matrix.picks.data()),
        weights((is_scaled<Ring, T> ? matrix.weights : matrix.log_weights).data()) {}

  // The terms of the outputs from `offset` on begin here.
  [[nodiscard]] HWY_INLINE std::size_t first(std::size_t offset) const {
    return starts[offset / lanes<T>];
  }
  [[nodiscard]] HWY_INLINE Vec<T> weight(std::size_t term) const {
    return load(weights + term * lanes<T>);
  }
  [[nodiscard]] HWY_INLINE Vec<T> pick(std::size_t term, const T* input) const {
    return hn::TableLookupLanes(load(input + sources[term]),
                                hn::SetTableIndices(Tag<T>(), picks + term * lanes<T>));
  }

  // The vector of outputs from `offset` on. Several partial sums hide the latency of each step.
  [[nodiscard]] HWY_INLINE Vec<T> product(std::size_t offset, const T* input) const {
    Vec<T> sums[4] = {splat(Ring::zero), splat(Ring::zero), splat(Ring::zero), splat(Ring::zero)};
    std::size_t term = first(offset);
    const std::size_t end = first(offset + lanes<T>);
    while (term + 4 <= end) {
      for (auto& sum : sums) {
        sum = Ring::times_plus(pick(term, input), weight(term), sum);
        ++term;
      }
    }
    for (; term < end; ++term) sums[0] = Ring::times_plus(pick(term, input), weight(term), sums[0]);
    return Ring::plus(Ring::plus(sums[0], sums[1]), Ring::plus(sums[2], sums[3]));
  }

  // Calls visit(t, offset, vector) for the products with each of `length` rows.
  HWY_INLINE void for_each_product(const T* rows, std::size_t row_size, std::size_t length,
                                   std::size_t outputs, auto visit) const {
    for (std::size_t t = 0; t < length; t += tile_positions) {
      const std::size_t count = std::min(tile_positions, length - t);
      const T* inputs[tile_positions];
      for (std::size_t r = 0; r < tile_positions; ++r)
        inputs[r] = rows + (t + std::min(r, count - 1)) * row_size;
      for (std::size_t j = 0; j < outputs; j += lanes<T>) {
        Vec<T> sums[tile_positions];
        for (auto& sum : sums) sum = splat(Ring::zero);
        for (std::size_t term = first(j), end = first(j + lanes<T>); term < end; ++term) {
          for (std::size_t r = 0; r < tile_positions; ++r)
            sums[r] = Ring::times_plus(pick(term, inputs[r]), weight(term), sums[r]);
        }
        for (std::size_t r = 0; r < tile_positions; ++r) {
          if (r < count) visit(t + r, j, sums[r]);
        }
      }
    }
  }
};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
