// What learning needs of each edge's belief b(a, c). This file is compiled once per target.

#if defined(SEPSET_GRID_STATISTICS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_GRID_STATISTICS_INL
#undef SEPSET_GRID_STATISTICS_INL
#else
#define SEPSET_GRID_STATISTICS_INL
#endif

#include "grid/messages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <class T>
class EdgeStatistics {
 public:
  HWY_INLINE explicit EdgeStatistics(const GridMessages<T>& around)
      : around_(around),
        pairs_(*around.view.pairs),
        labels_(pairs_.labels),
        joint_(around.workspace.joint.data()) {}

  // For the edges that leave the block in one direction.
  void add(std::size_t direction) {
    const std::size_t k = 2 * direction;
    const local::GridView<T>& view = around_.view;
    Vec<T> scale = splat<T>(1);
    if (view.messages == nullptr) {
      const T* const own = view.beliefs + around_.row();
      const T* const other = view.beliefs + around_.other_rows(k, labels_);
      fill([=](std::size_t a, std::size_t c)
               HWY_ATTR { return hn::Mul(get(own, a), get(other, c)); });
    } else {
      scale = hn::Div(scale, fill_from_messages(k));
    }
    if (view.edge_costs != nullptr)
      store(hn::Mul(cost_, scale), view.edge_costs + around_.edge_rows(k, 1));
    if (around_.workspace.label_pairs.empty()) return;
    const Vec<T> weight = hn::Mul(around_.edge_weight(k), scale);
    T* const sums = around_.workspace.recent_pairs.data();
    const std::size_t entries = labels_ * labels_;
    const T* const joint = joint_;
    for (std::size_t e = 0; e < entries; ++e)
      put(hn::MulAdd(weight, get(joint, e), get(sums, e)), sums, e);
  }

 private:
  [[nodiscard]] HWY_INLINE std::size_t gap(std::size_t a, std::size_t c) const {
    return std::min(std::max(a, c) - std::min(a, c), pairs_.band());
  }
  [[nodiscard]] HWY_INLINE T cost(std::size_t a, std::size_t c) const {
    return pairs_.profile.empty() ? pairs_.matrices[0][a * labels_ + c] : pairs_.profile[gap(a, c)];
  }

  // Sets the joint to term(a, c), and cost_ to Sum joint * V. Returns Sum joint.
  HWY_INLINE Vec<T> fill(auto term) {
    Vec<T> total = splat<T>(0);
    cost_ = total;
    for (std::size_t a = 0; a < labels_; ++a) {
      Vec<T> row_total = splat<T>(0);
      Vec<T> row_cost = row_total;
      for (std::size_t c = 0; c < labels_; ++c) {
        const Vec<T> value = term(a, c);
        put(value, joint_, a * labels_ + c);
        row_total = hn::Add(row_total, value);
        row_cost = hn::MulAdd(value, splat(cost(a, c)), row_cost);
      }
      total = hn::Add(total, row_total);
      cost_ = hn::Add(cost_, row_cost);
    }
    return total;
  }

  // b(a, c) is in proportion to exp(n_p(a) + n_q(c) - w V(a, c)).
  Vec<T> fill_from_messages(std::size_t k) {
    T room[4 * lanes<T>];
    const T* const own = around_.as_rows(around_.view.messages + around_.message(k), room);
    const T* const other = around_.as_rows(around_.reply(k), room + 2 * lanes<T>);
    const PairEdges<T> edges = around_.edges(k);
    if (!pairs_.profile.empty()) {  // The structured kinds need few exponentials.
      T* const u = around_.workspace.row.data();
      T* const v = around_.workspace.other_row.data();
      for (std::size_t a = 0; a < labels_; ++a) {
        put(exp_or_zero(get(own, a)), u, a);
        put(exp_or_zero(get(other, a)), v, a);
      }
      const T* const kernel = edges.template kernel<SumProductRing>(edges.peak());
      const Vec<T> total = fill([&](std::size_t a, std::size_t c) HWY_ATTR {
        return hn::Mul(hn::Mul(get(u, a), get(v, c)), get(kernel, gap(a, c)));
      });
      if (is_sure<SumProductRing, T>(total)) return total;
    }
    const auto score = [&](std::size_t a, std::size_t c) HWY_ATTR {
      return hn::Add(hn::Add(get(own, a), get(other, c)), edges.log_potential(cost(a, c)));
    };
    Vec<T> peak = score(0, 0);
    for (std::size_t a = 0; a < labels_; ++a) {
      for (std::size_t c = 0; c < labels_; ++c) peak = hn::Max(peak, score(a, c));
    }
    return fill([&](std::size_t a, std::size_t c)
                    HWY_ATTR { return exp_or_zero(hn::Sub(score(a, c), peak)); });
  }

  const GridMessages<T>& around_;
  const local::PairCosts<T>& pairs_;
  std::size_t labels_;
  T* joint_;
  Vec<T> cost_;
};

template <class T>
double edge_statistics(const local::GridView<T>& view, const local::GridPart& part,
                       local::GridWorkspace<T>& workspace) {
  const auto drain = [&]() HWY_ATTR {
    for (std::size_t e = 0; e < workspace.label_pairs.size(); ++e) {
      workspace.label_pairs[e] += lane_sum(get(workspace.recent_pairs.data(), e));
      put(splat<T>(0), workspace.recent_pairs.data(), e);
    }
  };
  constexpr std::size_t blocks_per_drain = 64;
  for_each_block<GridMessages<T>>(view, part, workspace,
                                  [&](const GridMessages<T>& around) HWY_ATTR {
                                    EdgeStatistics<T> statistics(around);
                                    for (std::size_t d = 0; d < around.block.num_slots / 2; ++d)
                                      statistics.add(d);
                                    if (around.index % blocks_per_drain == 0) drain();
                                  });
  drain();
  return 0;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
