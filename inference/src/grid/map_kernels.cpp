// Max-product and TRW-S on a grid. The kernels are compiled once per target.

#include "grid/kernels.hpp"
#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/map_kernels.cpp"
#include <hwy/foreach_target.h>

#include "grid/messages-inl.hpp"
#include "map/dual-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

using local::GridPart;
using local::GridView;
using local::GridWorkspace;

// A sweep reads only the newer of an edge's two messages, so they share their place. For an edge
// ahead, that holds n = -m from the previous sweep, which ran the other way and ended there.
template <class T>
struct GridDual : GridNeighbours<T> {
  using GridNeighbours<T>::GridNeighbours;

  // An edge ahead gets 1 / max(such edges, the others).
  HWY_INLINE void find_shares() {
    Vec<T> ahead = splat<T>(0);
    Vec<T> behind = ahead;
    for (std::size_t k = 0; k < this->block.num_slots; ++k) {
      Vec<T>& count = this->is_ahead(k) ? ahead : behind;
      count = hn::Add(count, this->weight(k));
    }
    share_ = hn::Div(splat<T>(1), hn::Max(hn::Max(ahead, behind), splat<T>(1)));
  }
  HWY_INLINE Vec<T> share(std::size_t k) const {
    return this->is_ahead(k) ? hn::IfThenElseZero(this->has_edge(k), share_) : splat<T>(0);
  }

  HWY_INLINE void receive(std::size_t k, T* m) const {
    if (!this->is_ahead(k)) return this->edges(k).pass(MaxProductRing(), place(k), m);
    const T* const n = place(k);
    this->prefetch(n, this->block.states, this->block.states * this->block.num_slots / 2);
    const auto present = this->has_edge(k);
    const std::size_t length = this->block.row_length;
    for (std::size_t at = 0; at < length; at += lanes<T>) {
      store(hn::IfThenElseZero(present, hn::Neg(load(n + at))), m + at);
    }
  }

  HWY_INLINE void receive_decided(std::size_t k, T* m) const {
    if (!this->receive_given(k, m)) receive(k, m);
  }

  HWY_INLINE void send(std::size_t k, auto n) const {
    T* const to = place(k);
    const std::size_t length = this->block.row_length;
    if (this->edge_is_shifted(k)) {  // The lane at the end belongs to another row.
      const auto present = this->has_edge(k);
      for (std::size_t at = 0; at < length; at += lanes<T>)
        hn::BlendedStore(n(at), present, Tag<T>(), to + at);
    } else {
      for (std::size_t at = 0; at < length; at += lanes<T>) store(n(at), to + at);
    }
  }

 private:
  [[nodiscard]] HWY_INLINE T* place(std::size_t k) const {
    return this->view.messages + this->edge_rows(k, this->block.states);
  }

  Vec<T> share_;
};

template <class T>
double dual(const GridView<T>& view, const GridPart& part, GridWorkspace<T>& workspace) {
  return total_over<GridDual<T>>(view, part, workspace, [](GridDual<T>& around) HWY_ATTR {
    around.find_shares();
    return update_dual(around);
  });
}

template <class N, class T>
double decode(const GridView<T>& view, const GridPart& part, GridWorkspace<T>& workspace) {
  for_each_block<N>(view, part, workspace, [](const N& around) HWY_ATTR { decode_block(around); });
  return 0;
}

// Each end of an edge counts half of it.
template <class T>
double score(const GridView<T>& view, const GridPart& part, GridWorkspace<T>& workspace) {
  return total_over<GridNeighbours<T>>(
      view, part, workspace, [](const GridNeighbours<T>& around) HWY_ATTR {
        T* const scores = own_scores(around);
        around.add_given(0, around.block.num_slots, 0.5, scores);
        const Vec<T> state = load(around.states());
        Vec<T> picked = get(scores, 0);
        for (std::size_t a = 1; a < around.block.states; ++a) {
          picked = hn::IfThenElse(hn::Eq(state, splat(static_cast<T>(a))), get(scores, a), picked);
        }
        return picked;
      });
}

template <class T>
constexpr local::GridMapKernels<T> map_kernels = {
    .max_product = update_grid_messages<MaxProductRing, T>,
    .decode_messages = decode<GridMessages<T>, T>,
    .dual = dual<T>,
    .decode_dual = decode<GridDual<T>, T>,
    .score = score<T>};

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

template <class T>
const local::GridMapKernels<T>& local::grid_map_kernels() {
  return *SEPSET_DISPATCH(map_kernels<T>);
}
template const local::GridMapKernels<float>& local::grid_map_kernels();
template const local::GridMapKernels<double>& local::grid_map_kernels();

}  // namespace sepset
#endif
