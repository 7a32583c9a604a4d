// Mean field through the tables of a Layout. This file is compiled once per target.

#if defined(SEPSET_TABLE_FIELDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_TABLE_FIELDS_INL
#undef SEPSET_TABLE_FIELDS_INL
#else
#define SEPSET_TABLE_FIELDS_INL
#endif

#include "local/field-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <bool Wide>
struct TableFields : TableNeighbours<local::FieldView, double, Wide> {
  HWY_INLINE void add_expected(bool shared, double* scores) const {
    for (std::size_t k = 0; k < this->slots.size(); ++k) {
      const Vec<double> share = splat(shared ? 1 / static_cast<double>(this->arity(k)) : 1.0);
      this->template contract_slot<ExpectationRing>(
          k,
          [&](const local::Link& link, double* to)
              HWY_ATTR { this->fetch(this->view.beliefs, link, to); },
          [&](std::size_t at, Vec<double> expected)
              HWY_ATTR { store(hn::MulAdd(share, expected, load(scores + at)), scores + at); });
    }
  }
};

inline double update_fields(const local::FieldView& view, std::span<const local::Block> blocks,
                            local::Workspace<double>& workspace) {
  Vec<double> change = splat(0.0);
  for (const local::Block& block : blocks) {
    change = hn::Max(change, block.width > 1
                                 ? update_field(TableFields<true>{{view, block, workspace}})
                                 : update_field(TableFields<false>{{view, block, workspace}}));
  }
  return lane_max(change);
}

inline double bound_of_fields(const local::FieldView& view, std::span<const local::Block> blocks,
                              local::Workspace<double>& workspace) {
  double bound = 0;
  for (const local::Block& block : blocks) {
    bound += block.width > 1 ? bound_of_field(TableFields<true>{{view, block, workspace}})
                             : bound_of_field(TableFields<false>{{view, block, workspace}});
  }
  return bound;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
