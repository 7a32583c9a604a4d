// Generalised (Darroch and Ratcliff, 1972) and improved (Della Pietra, Della Pietra and Lafferty,
// 1997) iterative scaling, with a prior (Chen and Rosenfeld, 2000). Weight k moves by the d at
// which
//
//   Sum_e expected(k, e) exp(d T(e)) + the penalty's slope at (w(k) + d) = observed(k),
//
// where T(e) is at least the sum of all features under any labelling of example e. GIS takes one T
// for all examples. IIS sorts them by T into a few groups, and takes each group's largest.
//
// That step is safe, and so short that a small corpus would need tens of thousands. So T is divided
// by a factor that grows while steps deliver what they promise (Salakhutdinov and Roweis, 2003),
// and each step starts a little ahead of the last one's end (Nesterov, 1983).

#include <cmath>
#include <numeric>

#include "arrays.hpp"
#include "optimisers/batch.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// T is the best score when every weight is 1.
std::vector<double> feature_sums(const FitContext& context, const Buffer<double>& ones) {
  const Problem& problem = context.problem;
  const auto evaluator = problem.evaluator<double>();
  std::vector<double> sums(problem.num_examples(), 0);
  Buffer<double> potentials;
  std::vector<std::uint32_t> best;
  for (std::size_t e = 0; e < sums.size(); ++e) {
    throw_if_cancelled(context.options.stop);
    potentials.resize(problem.num_potentials(e));
    evaluator->potentials(e, ones, 0, potentials);
    evaluator->best(e, potentials, best);
    for (const std::uint32_t selected : best) sums[e] += potentials[selected];
  }
  return sums;
}

class IterativeScaling final : public BatchMethod {
 public:
  IterativeScaling(const FitContext& context, const Buffer<double>& start)
      : context_(context),
        penalty_(context.options.penalty()),
        objective_(context.problem, penalty_, context.pool, context.options.stop),
        weights_(start),
        previous_(start),
        ahead_(start.size()),
        trial_(start.size()),
        observed_(observed_counts(context.problem)),
        value_(objective_(weights_)) {
    form_groups();
  }

  bool step() override {
    while (!try_step()) {
      if (std::exchange(steps_, 0) == 0) return false;  // Else once more, without momentum.
    }
    ++steps_;
    boldness_ *= 1.1;
    return true;
  }

  [[nodiscard]] double value() const override { return value_; }
  [[nodiscard]] Buffer<double> weights() const override { return weights_; }
  [[nodiscard]] std::optional<double> gap() const override {
    return penalty_.l2 > 0 ? std::optional(std::max(value_ - lower_bound_, 0.0)) : std::nullopt;
  }
  [[nodiscard]] double promised_fall() const override { return promised_; }

 private:
  struct Group {
    ExampleVisitor<double> visitor;
    Buffer<double> expected;
    std::vector<std::size_t> examples;
    double feature_sum = 0;
    double loss = 0;
  };

  // Groups hold equal work, since they are also the threads' shares.
  void form_groups() {
    constexpr std::size_t most_groups = 8;
    const Problem& problem = context_.problem;
    const bool improved = context_.options.algorithm == Algorithm::iis;
    const std::vector<double> sums = feature_sums(context_, Buffer<double>(weights_.size(), 1));
    std::vector<std::size_t> order(sums.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t e) { return sums[e]; });

    const std::size_t count = improved ? most_groups : std::min(most_groups, context_.pool.size());
    const std::size_t total = total_potentials(problem);
    std::size_t taken = 0;
    for (const std::size_t e : order) {
      if (taken * count >= total * groups_.size()) {
        groups_.push_back({ExampleVisitor<double>(problem), Buffer<double>(weights_.size())});
      }
      groups_.back().examples.push_back(e);
      groups_.back().feature_sum = sums[improved ? e : order.back()];
      taken += problem.num_potentials(e);
    }
  }

  void count_expected(Group& group) const {
    std::ranges::fill(group.expected, 0);
    group.loss = 0;
    for (const std::size_t e : group.examples) {
      throw_if_cancelled(context_.options.stop);
      const double importance = context_.problem.importance(e);
      group.loss += importance * group.visitor.visit(e, ahead_, 0, true);
      group.visitor.evaluator().adjoint(e, group.visitor.marginals(), importance, group.expected);
    }
  }

  // The left side less the right at weight k's move d, without the l1 term, and its derivative.
  [[nodiscard]] std::pair<double, double> imbalance(std::size_t k, double d) const {
    double value = 2 * penalty_.l2 * (ahead_[k] + d) - observed_[k];
    double derivative = 2 * penalty_.l2;
    for (const Group& group : groups_) {
      const double rate = group.feature_sum / boldness_;
      const double term = group.expected[k] * (d == 0 ? 1 : std::exp(d * rate));
      value += term;
      derivative += rate * term;
    }
    return {value, derivative};
  }

  // Sets trial_[k] by Newton's method, on one side of 0. Returns the slope at ahead_[k].
  double scale_weight(std::size_t k) {
    const double weight = ahead_[k];
    auto [value, derivative] = imbalance(k, 0);
    const double slope = least_slope(weight, value, penalty_.l1);
    const double side = std::copysign(1.0, weight != 0 ? weight : -slope);
    const double unit = boldness_ / groups_.back().feature_sum;  // Multiplies a count by e.
    double d = 0;
    for (int i = 0; i < 20 && slope != 0 && derivative > 0; ++i) {
      const double change = std::min(-(value + side * penalty_.l1) / derivative, unit);
      d += change;
      if (std::abs(change) < 0.1 * unit) break;
      std::tie(value, derivative) = imbalance(k, d);
    }
    trial_[k] = penalty_.l1 > 0 && side * (weight + d) < 0 ? 0 : weight + d;
    return slope;
  }

  // Finds the expected counts at ahead_, and returns the objective there.
  double look_ahead() {
    const double momentum = static_cast<double>(steps_) / static_cast<double>(steps_ + 3);
    double value = sum_chunks(context_.pool, ahead_.size(), 0.0, [&](Chunk c, double& sum) {
      c(ahead_) = c(weights_) + momentum * (c(weights_) - c(previous_));
      if (penalty_.l1 > 0) c(ahead_) *= (c(ahead_) * c(weights_) > 0).cast<double>();
      sum += penalty_.l1 * c(ahead_).abs().sum() + penalty_.l2 * c(ahead_).square().sum();
    });
    context_.pool.for_each(groups_.size(), [&](std::size_t g) { count_expected(groups_[g]); });
    for (const Group& group : groups_) value += group.loss;
    return value;
  }

  bool try_step() {
    const double value_ahead = look_ahead();
    double value = 0;
    for (;; boldness_ = std::max(boldness_ / 2, 1.0)) {
      using Sums = Eigen::Array2d;
      const Sums sums =
          sum_chunks(context_.pool, trial_.size(), Sums(0, 0), [&](Chunk c, Sums& sum) {
            for (std::size_t k = c.begin; k < c.begin + c.size; ++k) {
              const double slope = scale_weight(k);
              sum += slope * Sums(slope, ahead_[k] - trial_[k]);
            }
          });
      const double gap = gap_from_slope(sums[0], value_ahead, penalty_).value_or(value_ahead);
      lower_bound_ = std::max(lower_bound_, value_ahead - gap);
      promised_ = sums[1];
      value = objective_(trial_);
      if (value <= value_ahead - 0.4 * promised_ || boldness_ == 1) break;
    }
    if (value >= value_) return false;
    value_ = value;
    std::swap(previous_, weights_);
    std::swap(weights_, trial_);
    return true;
  }

  FitContext context_;
  Penalty penalty_;
  Objective<double> objective_;
  Buffer<double> weights_;
  Buffer<double> previous_;
  Buffer<double> ahead_;
  Buffer<double> trial_;
  Buffer<double> observed_;
  std::vector<Group> groups_;  // By rising feature sum.
  double value_;
  double lower_bound_ = 0;
  double promised_ = 0;
  double boldness_ = 1;    // Divides T.
  std::size_t steps_ = 0;  // Since the momentum was last dropped.
};

}  // namespace

void iterative_scaling(const FitContext& context, FitResult& result) {
  IterativeScaling method(context, result.weights);
  run_batch<double>(context, method, context.options.tolerance, result);
}

}  // namespace sepset
