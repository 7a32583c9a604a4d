// TRW-S through the tables of a Layout. The kernels are compiled once per target.

#include "map/dual_kernels.hpp"

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "map/dual_kernels.cpp"
#include <hwy/foreach_target.h>

#include "local/rings-inl.hpp"
#include "map/dual-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <bool Wide>
struct TableDual : TableNeighbours<map::DualView, double, Wide> {
  using Base = TableNeighbours<map::DualView, double, Wide>;
  using Base::block, Base::slots, Base::view;

  HWY_INLINE Vec<double> share(std::size_t k) const {
    return value_at<Wide>(view.shares + slots[k].first_lane);
  }
  [[nodiscard]] HWY_INLINE double* states() const { return view.states + block.first_site; }

  HWY_INLINE void send(std::size_t k, auto n) const {
    double* const to = view.messages + slots[k].message;
    for (std::size_t at = 0; at < block.row_length; at += lanes<double>) store(n(at), to + at);
  }

  HWY_INLINE void receive(std::size_t k, double* m) const {
    receive_from(k, m, [&](const local::Link& link, double* to) HWY_ATTR {
      this->fetch(view.messages, link, to);
    });
  }

  // A neighbour that has a state forbids its others.
  HWY_INLINE void receive_decided(std::size_t k, double* m) const {
    receive_from(k, m, [&](const local::Link& link, double* to) HWY_ATTR {
      constexpr std::size_t step = width<double, Wide>;
      this->fetch(view.messages, link, to);
      for (std::size_t lane = 0; lane < step; ++lane) {
        const double state = view.states[view.layout->link_sites(link)[lane]];
        if (state < 0) continue;
        for (std::size_t s = 0; s < link.states; ++s) to[s * step + lane] = forbidden;
        to[static_cast<std::size_t>(state) * step + lane] = 0;
      }
    });
  }

 private:
  // If the previous sweep ended each of the slot's factors here, they have not changed since, and
  // m = -n. That saves half of the work.
  [[nodiscard]] HWY_INLINE bool is_unchanged(std::size_t k) const {
    if (view.previous_shares == nullptr) return false;
    const Vec<double> previous = value_at<Wide>(view.previous_shares + slots[k].first_lane);
    return hn::AllTrue(Tag<double>(), hn::Eq(previous, splat(0.0)));
  }

  HWY_INLINE void receive_from(std::size_t k, double* m, auto fetch_link) const {
    const auto take = [&](std::size_t at, Vec<double> message) HWY_ATTR {
      store(within_row<double, Wide>(block, at, message, 0), m + at);
    };
    if (!is_unchanged(k)) return this->template contract_slot<MaxProductRing>(k, fetch_link, take);
    for (std::size_t at = 0; at < block.row_length; at += lanes<double>) {
      take(at, hn::Neg(load(view.messages + slots[k].message + at)));
    }
  }
};

template <bool Decode>
double visit_blocks(const map::DualView& view, std::span<const local::Block> blocks,
                    local::Workspace<double>& workspace) {
  const auto visit = [](const auto& around)
                         HWY_ATTR { return Decode ? decode_block(around) : update_dual(around); };
  double total = 0;
  for (const local::Block& block : blocks) {
    total += block.width > 1
                 ? block_total<double>(block, visit(TableDual<true>{{view, block, workspace}}))
                 : hn::GetLane(visit(TableDual<false>{{view, block, workspace}}));
  }
  return total;
}

constexpr map::DualKernels dual_kernels = {visit_blocks<false>, visit_blocks<true>};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

const map::DualKernels& map::dual_kernels() { return *SEPSET_DISPATCH(dual_kernels); }

}  // namespace sepset
#endif
