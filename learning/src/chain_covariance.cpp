#include "chain_covariance.hpp"

#include <Eigen/Core>
#include <limits>

namespace sepset {

// Given y_t, the score up to t and the score after t are independent, and their means follow from
// the pair marginals by one sweep each way.
void differentiate_marginals(const BasicChain<double>& direction, std::span<const double> pairs,
                             std::span<double> marginals) {
  using Rows = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
  const auto length = static_cast<Eigen::Index>(direction.length);
  const auto labels = static_cast<Eigen::Index>(direction.num_labels);
  const auto stride = static_cast<Eigen::Index>(direction.stride);
  const auto rows = [&]<class U>(U* first, Eigen::Index count) {
    using Target = std::conditional_t<std::is_const_v<U>, const Rows, Rows>;
    return Eigen::Map<Target, 0, Eigen::OuterStride<>>(first, count, labels, {stride});
  };
  const Eigen::Index step = direction.shares_transitions() ? 0 : labels * stride;
  const auto pair = [&](Eigen::Index t) {
    return rows(pairs.data() + t * labels * stride, labels);
  };
  const auto edge = [&](Eigen::Index t) {
    return rows(direction.transitions.data() + t * step, labels);
  };
  const auto state = rows(direction.states.data(), length);
  auto states = rows(marginals.data(), length);
  const Rows divisors = states.max(std::numeric_limits<double>::min());

  // before(t, j) = E[the score up to and at t | y_t = j]
  Rows before = state;
  Row sum(labels);
  for (Eigen::Index t = 0; t + 1 < length; ++t) {
    sum = 0;
    for (Eigen::Index i = 0; i < labels; ++i)
      sum += pair(t).row(i) * (edge(t).row(i) + before(t, i));
    before.row(t + 1) += sum / divisors.row(t + 1);
  }

  // after(j) = E[the score after t | y_t = j] - E[the score]
  std::ranges::fill(marginals.subspan(direction.states.size()), 0);
  Row after = Row::Constant(labels, -(states.row(length - 1) * before.row(length - 1)).sum());
  Row from_next(labels);
  states.row(length - 1) *= before.row(length - 1) + after;
  for (Eigen::Index t = length - 2; t >= 0; --t) {
    from_next = state.row(t + 1) + after;
    auto out = rows(marginals.data() + length * stride + t * step, labels);
    for (Eigen::Index i = 0; i < labels; ++i) {
      sum = pair(t).row(i) * (edge(t).row(i) + from_next);
      out.row(i) += sum + before(t, i) * pair(t).row(i);
      after(i) = sum.sum() / divisors(t, i);
    }
    states.row(t) *= before.row(t) + after;
  }
}

}  // namespace sepset
