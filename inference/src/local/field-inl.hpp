// The updates of mean field. This file is compiled once per target.

#if defined(SEPSET_FIELD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_FIELD_INL
#undef SEPSET_FIELD_INL
#else
#define SEPSET_FIELD_INL
#endif

#include "local/kernels.hpp"
#include "local/lanes-inl.hpp"
#include "local/rings-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Leaves unary + Sum_f E[table_f | x] in workspace.belief. With `shared`, each factor is divided
// among its variables.
template <bool Wide>
void expected_scores(const local::FieldView& view, const local::Block& block, bool shared,
                     local::Workspace<double>& workspace) {
  double* const scores = workspace.belief.data();
  double* const weights = workspace.weights.data();
  for (std::size_t at = 0; at < block.row_length; at += lanes<double>) {
    store(load(view.unary + block.row + at), scores + at);
  }
  const auto fetch = [&](const local::Link& link, double* to) HWY_ATTR {
    fetch_row<double, Wide>(view.beliefs, view.addresses + link.first_lane,
                            view.layout->link_steps(link), link.states, to);
  };
  for (const local::Slot& slot : view.layout->slots(block)) {
    weigh_rows<ExpectationRing, double, Wide>(view.layout->links(slot), fetch, weights,
                                              workspace.values.data());
    const Vec<double> share = splat(shared ? 1.0 / (slot.num_links + 1) : 1.0);
    for (std::size_t at = 0; at < block.row_length; at += lanes<double>) {
      const Vec<double> expected = contract<ExpectationRing, double, Wide>(
          weights, view.tables + slot.table + at, slot.rows, block.states);
      store(hn::MulAdd(share, expected, load(scores + at)), scores + at);
    }
  }
}

template <bool Wide>
HWY_INLINE Vec<double> update_field(const local::FieldView& view, const local::Block& block,
                                    local::Workspace<double>& workspace) {
  expected_scores<Wide>(view, block, false, workspace);
  double* const scores = workspace.belief.data();
  const Vec<double> peak =
      row_max<double, Wide>(block, [&](std::size_t at) HWY_ATTR { return load(scores + at); });
  const Vec<double> total = row_sum<double, Wide>(block, [&](std::size_t at) HWY_ATTR {
    store(exp_or_zero(hn::Mul(hn::Sub(load(scores + at), peak), splat(view.inverse_temperature))),
          scores + at);
    return load(scores + at);
  });
  const Vec<double> scale = hn::Div(splat(1.0), total);
  double* const belief = view.beliefs + block.row;
  Vec<double> change = splat(0.0);
  for (std::size_t at = 0; at < block.row_length; at += lanes<double>) {
    const Vec<double> probability = hn::Mul(load(scores + at), scale);
    change = hn::Max(change, hn::Abs(hn::Sub(probability, load(belief + at))));
    store(probability, belief + at);
  }
  return change;
}

template <bool Wide>
double bound_of_field(const local::FieldView& view, const local::Block& block,
                      local::Workspace<double>& workspace) {
  expected_scores<Wide>(view, block, true, workspace);
  return block_total<double>(block, row_sum<double, Wide>(block, [&](std::size_t at) HWY_ATTR {
                               const Vec<double> q = load(view.beliefs + block.row + at);
                               const Vec<double> log_q =
                                   hn::Log(Tag<double>(),
                                           hn::Max(q, splat(std::numeric_limits<double>::min())));
                               return ExpectationRing::times_plus(
                                   q, hn::Sub(load(&workspace.belief[at]), log_q), splat(0.0));
                             }));
}

inline double update_fields(const local::FieldView& view, std::span<const local::Block> blocks,
                            local::Workspace<double>& workspace) {
  Vec<double> change = splat(0.0);
  for (const local::Block& block : blocks) {
    change = hn::Max(change, block.width > 1 ? update_field<true>(view, block, workspace)
                                             : update_field<false>(view, block, workspace));
  }
  return lane_max(change);
}

inline double bound_of_fields(const local::FieldView& view, std::span<const local::Block> blocks,
                              local::Workspace<double>& workspace) {
  double bound = 0;
  for (const local::Block& block : blocks) {
    bound += block.width > 1 ? bound_of_field<true>(view, block, workspace)
                             : bound_of_field<false>(view, block, workspace);
  }
  return bound;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
