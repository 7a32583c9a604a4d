// Sum-product, mean field and Gibbs on a grid. The kernels are compiled once per target.

#include "grid/kernels.hpp"
#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/marginal_kernels.cpp"
#include <hwy/foreach_target.h>

#include "grid/statistics-inl.hpp"
#include "local/field-inl.hpp"
#include "local/free_energy-inl.hpp"
#include "sampling/draw-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

using local::GridPart;
using local::GridView;
using local::GridWorkspace;

template <class T>
struct GridFields : GridNeighbours<T> {
  using GridNeighbours<T>::GridNeighbours;

  // Sum_k w_k V q_k = V Sum_k w_k q_k, so slots with the same V share one product.
  HWY_NOINLINE void add_expected(bool shared, T* scores) const {
    const local::PairCosts<T>& pairs = *this->view.pairs;
    const Vec<T> share = splat<T>(shared ? -0.5 : -1);
    const std::size_t labels = pairs.labels;
    const std::size_t groups = pairs.forbids ? this->block.num_slots : pairs.symmetric ? 1 : 2;
    T* const mixed = this->workspace.weights.data();
    T* const product = this->workspace.values.data();
    for (std::size_t first = 0; first < groups; ++first) {
      const T* const costs = pairs.matrices[first % 2].data();
      if (pairs.forbids) {
        const Vec<T> scale = hn::Mul(share, this->edge_weight(first));
        const auto entry = [&](std::size_t e)
                               HWY_ATTR { return this->pair_score(scale, splat(costs[e])); };
        dense_product<SumProductRing>(labels, entry, beliefs_of(first), product);
      } else if (mix(first, groups, share, mixed); pairs.profile.empty()) {
        dense_product<SumProductRing>(
            labels, [costs](std::size_t e) HWY_ATTR { return splat(costs[e]); }, mixed, product);
      } else {
        const auto at_gap = [profile = pairs.profile.data()](std::size_t gap)
                                HWY_ATTR { return splat(profile[gap]); };
        banded_product<SumProductRing>(labels, pairs.band(), at_gap, mixed, product);
      }
      for (std::size_t a = 0; a < labels; ++a) add_to(scores + a * lanes<T>, get(product, a));
    }
  }

 private:
  [[nodiscard]] HWY_INLINE const T* beliefs_of(std::size_t k) const {
    return this->view.beliefs + this->other_rows(k, this->block.states);
  }

  HWY_INLINE void mix(std::size_t first, std::size_t step, Vec<T> share, T* mixed) const {
    const std::size_t labels = this->block.states;
    for (std::size_t k = first; k < this->block.num_slots; k += step) {
      const Vec<T> scale = hn::Mul(share, this->edge_weight(k));
      const T* const q = beliefs_of(k);
      if (k >= 2 && this->is_ahead(k)) this->prefetch(q, labels, labels);
      for (std::size_t a = 0; a < labels; ++a) {
        put(hn::MulAdd(scale, get(q, a), k == first ? splat<T>(0) : get(mixed, a)), mixed, a);
      }
    }
  }
};

// A pixel as if it had no edges.
template <class T>
struct LonePixels : GridNeighbours<T> {
  using GridNeighbours<T>::GridNeighbours;
  HWY_INLINE static void add_expected(bool /*shared*/, T* /*scores*/) {}
  HWY_INLINE static void add_given(std::size_t /*first*/, std::size_t /*last*/, T /*share*/,
                                   T* /*scores*/) {}
};

template <class N, class T>
double update_fields(const GridView<T>& view, const GridPart& part, GridWorkspace<T>& workspace) {
  return largest_over<N>(view, part, workspace,
                         [](const N& around) HWY_ATTR { return update_field(around); });
}

template <class T>
double field_bound(const GridView<T>& view, const GridPart& part, GridWorkspace<T>& workspace) {
  double bound = 0;
  for_each_block<GridFields<T>>(view, part, workspace, [&](const GridFields<T>& around) HWY_ATTR {
    bound += bound_of_field(around);
  });
  return bound;
}

template <class T>
double evaluate(const GridView<T>& view, const GridPart& part, GridWorkspace<T>& workspace) {
  local::FreeEnergy totals;
  for_each_block<GridMessages<T>>(
      view, part, workspace, [&](const GridMessages<T>& around) HWY_ATTR {
        evaluate_block(around, totals);
        exponentiate(std::span(view.beliefs + around.row(), around.block.row_length));
      });
  return totals.estimate;
}

template <class N, class T>
double draw(const GridView<T>& view, const GridPart& part, GridWorkspace<T>& workspace) {
  for_each_block<N>(view, part, workspace, [&](const N& around) HWY_ATTR {
    T* const scores = own_scores(around);
    around.add_given(0, around.block.num_slots, 1, scores);
    for (std::size_t a = 0; view.inverse_temperature != 1 && a < around.block.states; ++a) {
      put(hn::Mul(get(scores, a), splat(view.inverse_temperature)), scores, a);
    }
    T* const sums = view.beliefs == nullptr ? nullptr : view.beliefs + around.row();
    if (sums != nullptr) around.prefetch(sums, around.block.states, around.block.states);
    const Vec<T> u = uniforms<T>(view.key, static_cast<std::uint32_t>(around.index * lanes<T>));
    store(draw_states(around.block, scores, sums, u), around.states());
  });
  return 0;
}

template <class T>
constexpr local::GridMarginalKernels<T> marginal_kernels = {
    .sum_product = update_grid_messages<SumProductRing, T>,
    .evaluate = evaluate<T>,
    .mean_field = update_fields<GridFields<T>, T>,
    .field_bound = field_bound<T>,
    .statistics = edge_statistics<T>,
    .own_beliefs = update_fields<LonePixels<T>, T>,
    .own_states = draw<LonePixels<T>, T>,
    .gibbs = draw<GridNeighbours<T>, T>};

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

template <class T>
const local::GridMarginalKernels<T>& local::grid_marginal_kernels() {
  return *SEPSET_DISPATCH(marginal_kernels<T>);
}
template const local::GridMarginalKernels<float>& local::grid_marginal_kernels();
template const local::GridMarginalKernels<double>& local::grid_marginal_kernels();

}  // namespace sepset
#endif
