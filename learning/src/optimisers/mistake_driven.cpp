// The perceptron (Collins, 2002), passive-aggressive (PA-I; Crammer and others, 2006) and AROW
// with a diagonal covariance (Crammer, Kulesza and Dredze, 2009).
//
// Each decodes an example and, if that is wrong, moves the weights along d, the features of the
// labels less those of the mistake. They differ only in how far. The result is the average of the
// weights over all steps.

#include <cmath>

#include "arrays.hpp"
#include "optimisers/online.hpp"

namespace sepset {
namespace {

class MistakeDriven {
 public:
  MistakeDriven(const FitContext& context, const Buffer<double>& start)
      : context_(context),
        algorithm_(context.options.algorithm),
        evaluator_(context.problem.evaluator<float>()),
        order_(context),
        counts_(start.size()),
        weights_(start.begin(), start.end()),
        timed_changes_(start.size(), 0),
        variances_(algorithm_ == Algorithm::arow ? start.size() : 0, 1) {}

  // Returns the summed importance of the examples that were wrong.
  double run_pass() {
    double wrong = 0;
    order_.shuffle();
    order_.visit(order_.size(), *evaluator_, weights_, [&](std::size_t example) {
      if (learn(example)) wrong += context_.problem.importance(example);
      ++steps_;
    });
    return wrong;
  }

  [[nodiscard]] Buffer<double> average() const {
    Buffer<double> average(weights_.size());
    whole(average) = whole(weights_).cast<double>() -
                     whole(timed_changes_).cast<double>() / std::max(steps_, 1.0);
    return average;
  }

 private:
  struct Mistake {
    std::span<const WeightCount> difference;  // d
    double lead = 0;                          // Of its score over that of the labels.
    double size = 0;                          // How many of the potentials it selects are wrong.
    double importance = 1;
  };

  // True if the example was wrong.
  bool learn(std::size_t example) {
    const Problem& problem = context_.problem;
    const std::size_t size = problem.num_potentials(example);
    make_room(potentials_, size);
    evaluator_->potentials(example, weights_, 0, {potentials_.data(), size});
    evaluator_->best(example, {potentials_.data(), size}, best_);
    const auto observed = problem.observed(example);
    if (std::ranges::equal(best_, observed)) return false;

    Mistake mistake{.importance = problem.importance(example)};
    if (selections_.size() < size) selections_.resize(size, 0);
    for (std::size_t k = 0; k < observed.size(); ++k) {
      if (observed[k] == best_[k]) continue;
      selections_[observed[k]] += 1;
      selections_[best_[k]] -= 1;
      mistake.lead += potentials_[best_[k]] - potentials_[observed[k]];
      mistake.size += 1;
    }
    mistake.difference = counts_.list(*evaluator_, example, {selections_.data(), size});
    for (std::size_t k = 0; k < observed.size(); ++k) {
      selections_[observed[k]] = selections_[best_[k]] = 0;
    }

    if (algorithm_ == Algorithm::arow) {
      arow_step(mistake);
    } else {
      const double length = algorithm_ == Algorithm::pa ? pa_length(mistake) : mistake.importance;
      for (const auto [weight, count] : mistake.difference) change(weight, length * count);
    }
    return true;
  }

  // The shortest step after which the labels lead by the root of the mistake's size, up to a cap.
  [[nodiscard]] double pa_length(const Mistake& mistake) const {
    double square = 0;
    for (const auto [weight, count] : mistake.difference) square += double{count} * count;
    return std::min(context_.options.aggressiveness * mistake.importance,
                    (mistake.lead + std::sqrt(mistake.size)) / square);
  }

  // w += V d loss / (d.V d + r), and then 1 / V += d^2 / r.
  void arow_step(const Mistake& mistake) {
    const double r = 1 / (context_.options.aggressiveness * mistake.importance);
    double spread = r;
    for (const auto [weight, count] : mistake.difference) {
      spread += double{count} * count * variances_[weight];
    }
    const double length = (mistake.lead + std::sqrt(mistake.size)) / spread;
    for (const auto [weight, count] : mistake.difference) {
      const double variance = variances_[weight];
      change(weight, length * variance * count);
      variances_[weight] = static_cast<float>(variance * r / (r + variance * count * count));
    }
  }

  void change(std::size_t weight, double amount) {
    weights_[weight] += static_cast<float>(amount);
    timed_changes_[weight] += static_cast<float>(steps_ * amount);
  }

  FitContext context_;
  Algorithm algorithm_;
  std::unique_ptr<Evaluator<float>> evaluator_;
  ExampleOrder order_;
  ExampleCounts counts_;
  Buffer<float> weights_;
  Buffer<float> timed_changes_;  // Each change times the steps before it, which gives the average.
  Buffer<float> variances_;
  double steps_ = 0;

  Buffer<float> potentials_;
  Buffer<float> selections_;  // All 0 between steps.
  std::vector<std::uint32_t> best_;
};

}  // namespace

void mistake_driven(const FitContext& context, FitResult& result) {
  MistakeDriven method(context, result.weights);
  result.weights = Buffer<double>();
  result.stop_reason = StopReason::iteration_limit;
  while (result.stop_reason == StopReason::iteration_limit &&
         result.iterations < context.options.iteration_limit()) {
    result.objective = method.run_pass();
    if (result.objective == 0) result.stop_reason = StopReason::converged;
    if (!context.report({result.algorithm, ++result.iterations, result.objective, unknown_distance,
                         [&] { return method.average(); }})) {
      result.stop_reason = StopReason::stopped_early;
    }
  }
  result.weights = method.average();
}

}  // namespace sepset
