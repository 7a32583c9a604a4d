// The updates of mean field; kernels.hpp has the equation. This file is compiled once per target.

#if defined(SEPSET_FIELD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_FIELD_INL
#undef SEPSET_FIELD_INL
#else
#define SEPSET_FIELD_INL
#endif

#include "local/neighbours-inl.hpp"
#include "local/rings-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Returns unary + Sum_f E[table_f | x], in workspace.belief. With `shared`, each factor is divided
// among its variables.
template <Neighbours N, class T = typename N::Scalar>
HWY_INLINE T* expected_scores(const N& around, bool shared) {
  T* const scores = own_scores(around);
  around.add_expected(shared, scores);
  return scores;
}

// Returns the largest change of a probability.
template <Neighbours N, class T = typename N::Scalar>
HWY_INLINE Vec<T> update_field(const N& around) {
  const local::Block& block = around.block;
  T* const scores = expected_scores(around, false);
  const Vec<T> peak =
      row_max<T, N::wide>(block, [&](std::size_t at) HWY_ATTR { return load(scores + at); });
  const Vec<T> coldness = splat(around.view.inverse_temperature);
  const Vec<T> total = row_sum<T, N::wide>(block, [&](std::size_t at) HWY_ATTR {
    store(exp_or_zero(hn::Mul(hn::Sub(load(scores + at), peak), coldness)), scores + at);
    return load(scores + at);
  });
  const Vec<T> scale = hn::Div(splat<T>(1), total);
  T* const belief = around.view.beliefs + around.row();
  Vec<T> change = splat<T>(0);
  for (std::size_t at = 0; at < block.row_length; at += lanes<T>) {
    const Vec<T> probability = hn::Mul(load(scores + at), scale);
    change = hn::Max(change, hn::Abs(hn::Sub(probability, load(belief + at))));
    store(probability, belief + at);
  }
  return change;
}

// The block's share of E[log p~] + H(q).
template <Neighbours N, class T = typename N::Scalar>
double bound_of_field(const N& around) {
  const T* const scores = expected_scores(around, true);
  const auto term = [&](std::size_t at) HWY_ATTR {
    const Vec<T> q = load(around.view.beliefs + around.row() + at);
    const Vec<T> log_q = hn::Log(Tag<T>(), hn::Max(q, splat(std::numeric_limits<T>::min())));
    return ExpectationRing::times_plus(q, hn::Sub(load(scores + at), log_q), splat<T>(0));
  };
  return block_total<T>(around.block, row_sum<T, N::wide>(around.block, term));
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
