// The values of log Z that messages give. This file is compiled once per target.
//
// Let b_f = exp(table_f / w_f + Sum_v n_vf) / z_f, whose marginal on v is b_fv = exp(n_vf + m_fv) /
// z_f, and let c_v = 1 - Sum_f w_f. Minus the free energy is
//
//   Sum_f w_f (log z_f - Sum_v E_bfv[n_vf]) + Sum_v E_bv[unary_v - c_v log b_v].
//
// For any messages, the model is the mean of the forests T with potentials Sum_{f in T} (log b_f -
// Sum_v log b_v) + Sum_v log b_v, plus Sum_f w_f log z_f and a rest r_v = unary_v - c_v log b_v -
// Sum_f w_f n_vf on each variable. Summing out a forest from its leaves gains at most max b_fv /
// b_v at each factor, and log Z is convex (Wainwright, Jaakkola and Willsky, 2005). So
//
//   log Z <= Sum_f w_f (log z_f + Sum_v max log(b_fv / b_v)) + Sum_v max r_v,
//
// and at a fixed point the two values meet.

#if defined(SEPSET_FREE_ENERGY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_FREE_ENERGY_INL
#undef SEPSET_FREE_ENERGY_INL
#else
#define SEPSET_FREE_ENERGY_INL
#endif

#include "local/messages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Huge terms can cancel in the bound, so each carries a margin for its rounding.
template <class V>
HWY_INLINE V rounded_up(V term) {
  using T = hn::TFromV<V>;
  return hn::MulAdd(hn::Abs(term), splat(1024 * std::numeric_limits<T>::epsilon()), term);
}

// Writes the normalised log beliefs, and adds the block's share to the totals.
template <Neighbours N, class T = typename N::Scalar>
void evaluate_block(const N& around, local::FreeEnergy& totals) {
  constexpr bool wide = N::wide;
  const auto& view = around.view;
  const local::Block& block = around.block;
  local::Workspace<T>& workspace = around.workspace;
  BlockMessages<SumProductRing, N>(around).receive_all();
  const auto max_of = [&](auto term) HWY_ATTR {
    return row_max<T, wide>(block, [&](std::size_t at) HWY_ATTR {
      return within_row<T, wide>(block, at, term(at), -infinity<T>);
    });
  };
  const auto sum_of = [&](auto term) HWY_ATTR {
    return row_sum<T, wide>(block, [&](std::size_t at) HWY_ATTR {
      return within_row<T, wide>(block, at, term(at), 0);
    });
  };

  const T* const unary = view.unary + around.row();
  T* const log_belief = view.beliefs + around.row();
  T* const rest = workspace.other_row.data();
  const T* const scores = workspace.belief.data();
  const Vec<T> log_total = hn::Log(
      Tag<T>(), sum_of([&](std::size_t at) HWY_ATTR { return exp_or_zero(load(scores + at)); }));
  for (std::size_t at = 0; at < block.row_length; at += lanes<T>) {
    store(hn::Sub(load(scores + at), log_total), log_belief + at);
    store(splat<T>(0), rest + at);
  }

  Vec<T> counting = splat<T>(1);
  Vec<T> estimate = splat<T>(0);
  Vec<T> bound = splat<T>(0);
  const T* m = workspace.incoming.data();
  for (std::size_t k = 0; k < block.num_slots; ++k) {
    const T* n = view.messages + around.message(k);
    if (block.states == 2) {
      odds_to_row<wide>(value_at<wide>(n), workspace.row.data());
      n = workspace.row.data();
    }
    const auto joint = [&](std::size_t at) HWY_ATTR { return hn::Add(load(n + at), load(m + at)); };
    const Vec<T> peak = max_of(joint);
    Vec<T> weighted = splat<T>(0);
    const Vec<T> total = sum_of([&](std::size_t at) HWY_ATTR {
      const Vec<T> share =
          exp_or_zero(within_row<T, wide>(block, at, hn::Sub(joint(at), peak), -infinity<T>));
      weighted = hn::MulAdd(share, load(n + at), weighted);
      return share;
    });
    if constexpr (!wide) weighted = hn::SumOfLanes(Tag<T>(), weighted);
    const Vec<T> log_z = hn::Add(peak, hn::Log(Tag<T>(), total));
    const Vec<T> own_log_z = hn::Div(log_z, splat(static_cast<T>(around.arity(k))));
    const Vec<T> gap = hn::Sub(
        max_of([&](std::size_t at) HWY_ATTR { return hn::Sub(joint(at), load(log_belief + at)); }),
        log_z);
    const Vec<T> weight = around.weight(k);
    estimate = hn::MulAdd(weight, hn::Sub(own_log_z, hn::Div(weighted, total)), estimate);
    bound = hn::MulAdd(weight, hn::Add(rounded_up(own_log_z), rounded_up(gap)), bound);
    counting = hn::Sub(counting, weight);
    for (std::size_t at = 0; at < block.row_length; at += lanes<T>) {
      store(hn::NegMulAdd(weight, load(n + at), load(rest + at)), rest + at);
    }
    m += block.row_length;
  }

  const auto own_score = [&](std::size_t at) HWY_ATTR {
    return hn::NegMulAdd(counting, load(log_belief + at), load(unary + at));
  };
  estimate = hn::Add(estimate, sum_of([&](std::size_t at) HWY_ATTR {
                       return hn::Mul(exp_or_zero(load(log_belief + at)), own_score(at));
                     }));
  const Vec<T> largest_rest =
      max_of([&](std::size_t at) HWY_ATTR { return hn::Add(own_score(at), load(rest + at)); });
  bound = hn::Add(bound, rounded_up(largest_rest));
  totals.estimate += block_total<T>(block, estimate);
  totals.upper_bound += block_total<T>(block, bound);
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
