// The updates of TRW-S. The kernels are compiled once per target.

#include "map/dual_kernels.hpp"

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "map/dual_kernels.cpp"
#include <hwy/foreach_target.h>

#include "local/messages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <bool Wide>
class DualBlock {
 public:
  HWY_INLINE DualBlock(const map::DualView& view, const local::Block& block,
                       local::Workspace<double>& workspace)
      : view_(view), block_(block), workspace_(workspace) {}

  HWY_INLINE Vec<double> update() {
    const Vec<double> peak =
        receive_all([&](const local::Link& link, double* to) HWY_ATTR { fetch(link, to); });
    const double* const belief = workspace_.belief.data();
    const double* m = workspace_.incoming.data();
    for (const local::Slot& slot : view_.layout->slots(block_)) {
      const Vec<double> share = value_at(view_.shares + slot.first_lane);
      double* const n = view_.messages + slot.message;
      for (std::size_t at = 0; at < block_.row_length; at += lanes<double>) {
        const auto gap = within_row<double, Wide>(block_, at, hn::Sub(load(belief + at), peak), 0);
        store(hn::MulSub(share, gap, load(m + at)), n + at);
      }
      m += block_.row_length;
    }
    return peak;
  }

  HWY_INLINE Vec<double> decode() {
    const Vec<double> peak =
        receive_all([&](const local::Link& link, double* to) HWY_ATTR { fetch_decided(link, to); });
    Vec<double> best = splat(0.0);
    for (std::size_t s = block_.states; s-- > 0;) {
      const auto is_best = hn::Eq(value_at(&workspace_.belief[s * step]), peak);
      best = hn::IfThenElse(is_best, splat(static_cast<double>(s)), best);
    }
    if constexpr (Wide) {
      store(best, view_.states + block_.first_site);
    } else {
      view_.states[block_.first_site] = hn::GetLane(best);
    }
    return peak;
  }

 private:
  static constexpr std::size_t step = width<double, Wide>;

  HWY_INLINE static Vec<double> value_at(const double* values) {
    return Wide ? load(values) : splat(*values);
  }

  HWY_INLINE void fetch(const local::Link& link, double* to) const {
    fetch_row<double, Wide>(view_.messages, view_.addresses + link.first_lane,
                            view_.layout->link_steps(link), link.states, to);
  }

  // A neighbour that has a state forbids its others.
  HWY_INLINE void fetch_decided(const local::Link& link, double* to) const {
    fetch(link, to);
    for (std::size_t lane = 0; lane < step; ++lane) {
      const double state = view_.states[view_.layout->link_sites(link)[lane]];
      if (state < 0) continue;
      for (std::size_t s = 0; s < link.states; ++s) to[s * step + lane] = forbidden;
      to[static_cast<std::size_t>(state) * step + lane] = 0;
    }
  }

  // If the previous sweep ended each of the slot's factors here, they have not changed since, and
  // m = -n. That saves half of the work.
  [[nodiscard]] HWY_INLINE bool is_unchanged(const local::Slot& slot) const {
    if (view_.previous_shares == nullptr) return false;
    const Vec<double> share = value_at(view_.previous_shares + slot.first_lane);
    return hn::AllTrue(Tag<double>(), hn::Eq(share, splat(0.0)));
  }

  // Leaves m in workspace.incoming, slot after slot, and the belief in workspace.belief. Returns
  // its maximum.
  HWY_INLINE Vec<double> receive_all(auto fetch_link) {
    double* const belief = workspace_.belief.data();
    double* const weights = workspace_.weights.data();
    double* m = workspace_.incoming.data();
    for (std::size_t at = 0; at < block_.row_length; at += lanes<double>) {
      store(load(view_.unary + block_.row + at), belief + at);
    }
    for (const local::Slot& slot : view_.layout->slots(block_)) {
      const bool unchanged = is_unchanged(slot);
      if (!unchanged) {
        weigh_rows<MaxProductRing, double, Wide>(view_.layout->links(slot), fetch_link, weights,
                                                 workspace_.values.data());
      }
      for (std::size_t at = 0; at < block_.row_length; at += lanes<double>) {
        Vec<double> message =
            unchanged ? hn::Neg(load(view_.messages + slot.message + at))
                      : contract<MaxProductRing, double, Wide>(
                            weights, view_.tables + slot.table + at, slot.rows, block_.states);
        message = within_row<double, Wide>(block_, at, message, 0);
        store(message, m + at);
        store(hn::Add(load(belief + at), message), belief + at);
      }
      m += block_.row_length;
    }
    return row_max<double, Wide>(block_, [&](auto at) HWY_ATTR { return load(belief + at); });
  }

  const map::DualView& view_;
  const local::Block& block_;
  local::Workspace<double>& workspace_;
};

template <bool Decode>
double visit_blocks(const map::DualView& view, std::span<const local::Block> blocks,
                    local::Workspace<double>& workspace) {
  const auto visit = [](auto dual) HWY_ATTR { return Decode ? dual.decode() : dual.update(); };
  double total = 0;
  for (const local::Block& block : blocks) {
    total += block.width > 1
                 ? block_total<double>(block, visit(DualBlock<true>(view, block, workspace)))
                 : hn::GetLane(visit(DualBlock<false>(view, block, workspace)));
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
