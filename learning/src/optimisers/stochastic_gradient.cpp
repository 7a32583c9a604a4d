// Stochastic gradient descent, and AdaGrad (Duchi, Hazan and Singer, 2011), which divides each
// weight's rate by the root of its summed squared gradients.
//
// A step touches only its example's weights. The penalty counts as one more example, the last of
// each pass, and gets a proximal step (Bertsekas, 2011), which leaves weights at exactly 0.
//
// Passes come in rounds, each twice as long as the last. In each the rate falls to 0 (Loshchilov
// and Hutter, 2017), so that the noise has died down when the objective is measured at its end.

#include <cmath>

#include "arrays.hpp"
#include "optimisers/descent.hpp"
#include "optimisers/online.hpp"

namespace sepset {
namespace {

constexpr std::size_t first_round = 10;

class StochasticGradient {
 public:
  StochasticGradient(const FitContext& context, const Buffer<double>& start)
      : context_(context),
        penalty_(context.options.penalty()),
        adapts_(context.options.algorithm == Algorithm::adagrad),
        visitor_(context.problem),
        order_(context),
        counts_(start.size()),
        weights_(start.size()),
        squares_(adapts_ ? start.size() : 0) {
    reset(start);
  }

  // The rate with the least loss during a pass over a sample, within a factor of 2 (Bottou, 2012).
  double choose_rate(const Buffer<double>& start) {
    order_.shuffle();
    const std::size_t sample = std::min<std::size_t>(order_.size(), 1000);
    const auto loss_at = [&](double rate) {
      double loss = run_steps(sample, rate);
      // One pass over a few examples shows only what they teach of one another.
      for (std::size_t steps = sample; steps > 0 && steps < 100; steps += sample) {
        loss += apply_penalty(rate);
        loss += run_steps(sample, rate);
      }
      reset(start);
      return loss;
    };
    double rate = guess_rate(sample);
    double least = loss_at(rate);
    for (const double factor : {0.5, 2.0}) {
      const double before = rate;
      for (int k = 0; k < 20; ++k) {
        const double loss = loss_at(rate * factor);
        if (loss >= least) break;
        least = loss;
        rate *= factor;
      }
      if (rate != before) break;
    }
    return adapts_ ? 4 * rate : rate;  // AdaGrad's steps will be far shorter than in the sample.
  }

  // Returns the objective, summed while the weights moved.
  double run_pass(double rate) {
    order_.shuffle();
    const double loss = run_steps(order_.size(), rate);
    return loss + apply_penalty(rate);
  }

  [[nodiscard]] Buffer<double> weights() const { return {weights_.begin(), weights_.end()}; }

 private:
  void reset(const Buffer<double>& start) {
    whole(weights_) = whole(start).cast<float>();
    // A gradient far below the penalty's should not earn a full step.
    whole(squares_) =
        static_cast<float>(std::pow(std::clamp(penalty_.l1 + penalty_.l2, 1e-3, 1e9), 2));
  }

  // The step that would take a typical example's loss to 0 if it fell in a straight line.
  double guess_rate(std::size_t sample) {
    double loss = 0;
    double fall = 0;
    order_.visit(sample, visitor_.evaluator(), weights_, [&](std::size_t e) {
      loss += visitor_.visit(e, weights_, 0, true);
      for (const auto [weight, count] :
           counts_.list(visitor_.evaluator(), e, visitor_.residual(e))) {
        fall += adapts_ ? std::abs(count) : context_.problem.importance(e) * count * count;
      }
    });
    return loss > 0 && fall > 0 ? loss / fall : 1;
  }

  double run_steps(std::size_t count, double rate) {
    double loss = 0;
    Evaluator<float>& evaluator = visitor_.evaluator();
    order_.visit(count, evaluator, weights_, [&](std::size_t e) {
      const double importance = context_.problem.importance(e);
      loss += importance * visitor_.visit(e, weights_, 0, true);
      if (!adapts_) {
        evaluator.adjoint(e, visitor_.residual(e), static_cast<float>(-rate * importance),
                          weights_);
        return;
      }
      counts_.find(evaluator, e, visitor_.residual(e), [&](auto runs, float* gradient) {
        adagrad_step(runs, gradient, static_cast<float>(importance), static_cast<float>(rate),
                     squares_.data(), weights_.data());
      });
    });
    return loss;
  }

  // w = shrink(w, rate l1) / (1 + 2 rate l2). Returns the penalty.
  double apply_penalty(double rate) {
    const auto l1 = static_cast<float>(penalty_.l1);
    const auto l2 = static_cast<float>(penalty_.l2);
    return sum_chunks(context_.pool, weights_.size(), 0.0, [&](Chunk c, double& sum) {
      auto w = c(weights_);
      Eigen::ArrayXf rates = Eigen::ArrayXf::Constant(w.size(), static_cast<float>(rate));
      if (adapts_) rates /= c(squares_).sqrt();
      w = (w - w.max(-l1 * rates).min(l1 * rates)) / (1 + 2 * l2 * rates);
      sum += (w.abs() * (l1 + l2 * w.abs())).sum();
    });
  }

  FitContext context_;
  Penalty penalty_;
  bool adapts_;
  ExampleVisitor<float> visitor_;
  ExampleOrder order_;
  ExampleCounts counts_;
  Buffer<float> weights_;
  Buffer<float> squares_;
};

// Under an l2 penalty, a round needs only so much rate in all to forget where it began, and more
// adds noise. AdaGrad's own steps shrink as the root of the passes.
double highest_useful_rate(const FitOptions& options, std::size_t passes) {
  if (options.l2 == 0) return std::numeric_limits<double>::infinity();
  const auto length = static_cast<double>(passes);
  return (options.algorithm == Algorithm::sgd ? 3 / length : 8 / std::sqrt(length)) / options.l2;
}

// Doubling the work about halves the distance or better, so the last round's change bounds what is
// left. The round before and the slope guard against a change that is small by chance.
double estimated_distance(const std::vector<double>& values, const BatchMethod& probe) {
  double estimate = unknown_distance;
  if (const std::size_t n = values.size(); n >= 3) {
    const double later = std::abs(values[n - 2] - values[n - 1]);
    const double earlier = std::abs(values[n - 3] - values[n - 2]);
    if (later <= earlier) estimate = std::max({4 * later, earlier, probe.promised_fall() / 5});
  }
  return std::min(estimate, probe.gap().value_or(probe.value())) / objective_scale(probe.value());
}

}  // namespace

void stochastic_gradient(const FitContext& context, FitResult& result) {
  const FitOptions& options = context.options;
  StochasticGradient method(context, result.weights);
  double peak = options.learning_rate ? *options.learning_rate : method.choose_rate(result.weights);
  std::vector<double> values;
  result.stop_reason = StopReason::iteration_limit;
  for (std::size_t round = first_round;; round *= 2) {
    const Descent<double> probe(context, result.weights);
    values.push_back(result.objective = probe.value());
    result.gap = probe.gap();
    const double distance = estimated_distance(values, probe);
    if (result.stop_reason == StopReason::stopped_early) return;
    if (distance <= options.tolerance) result.stop_reason = StopReason::converged;
    const std::size_t left = options.iteration_limit() - result.iterations;
    if (result.converged() || left == 0) return;

    // A remnant too short for a round of its own joins the round before.
    const std::size_t passes = left < 2 * round ? left : round;
    peak = std::min(peak, highest_useful_rate(options, passes));
    for (std::size_t pass = 0; pass < passes; ++pass) {
      const double to_come = 1 - static_cast<double>(pass) / static_cast<double>(passes);
      const double objective = method.run_pass(peak * std::pow(to_come, 1.5));
      if (!context.report({result.algorithm, ++result.iterations, objective, distance,
                           [&] { return method.weights(); }})) {
        result.stop_reason = StopReason::stopped_early;
        break;
      }
    }
    result.weights = method.weights();
  }
}

}  // namespace sepset
