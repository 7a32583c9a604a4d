// For a loss whose gradient is sampled by Markov chains, and whose value is unknown (Younes, 1989).
//
// Steps are AdaGrad's, on batches of examples. They come in rounds, each twice as long as the last,
// and the result is the average of the last round's weights (Polyak and Juditsky, 1992). The
// difference d of two rounds' averages stands for its error, which costs about d^T H d / 2. For a
// likelihood, d^T H d is the variance of the samples' scores under d.

#include <cmath>
#include <numeric>

#include "arrays.hpp"
#include "optimisers/optimisers.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/random.hpp"
#include "vector_ops.hpp"

namespace sepset {
namespace {

class Approximation {
 public:
  Approximation(const FitContext& context, const GradientNoise& noise, const Buffer<double>& start)
      : context_(context),
        problem_(context.problem),
        noise_(noise),
        weights_(start.begin(), start.end()),
        squares_(start.size(), 1e-30F),
        sums_(start.size(), 0),
        order_(problem_.num_examples()),
        random_(context.options.seed) {
    std::iota(order_.begin(), order_.end(), 0);
    // A batch must be worth a sweep over all weights.
    const std::size_t worth = total_potentials(problem_) / (20000 + weights_.size() / 2);
    batches_ = std::clamp<std::size_t>(std::min(worth, order_.size() / 16), 1, 64);
    for (std::size_t k = 0; k < std::min(context.pool.size(), order_.size()); ++k) {
      shares_.push_back({ExampleVisitor<float>(problem_), Buffer<float>(weights_.size(), 0)});
    }
  }

  // Returns the samples' score less that of the labels.
  double run_pass() {
    random_.shuffle(std::span(order_));
    for (Share& share : shares_) share.sum = 0;
    for (std::size_t k = 0; k < batches_; ++k) {
      const std::size_t begin = order_.size() * k / batches_;
      const std::size_t end = order_.size() * (k + 1) / batches_;
      for_each(std::span(order_).subspan(begin, end - begin), [&](Share& share, std::size_t e) {
        const double importance = problem_.importance(e);
        share.sum += importance * share.visitor.visit(e, weights_, 0, true);
        share.visitor.evaluator().adjoint(e, share.visitor.residual(e),
                                          static_cast<float>(importance), share.gradient);
      });
      step();
    }
    return total();
  }

  [[nodiscard]] Buffer<double> average() const {
    Buffer<double> average(sums_.size());
    whole(average) = whole(sums_) / steps_;
    return average;
  }
  void start_round() {
    whole(sums_) = 0;
    steps_ = 0;
  }

  // direction^T H direction / 2, from the differences of samples that lie some sweeps apart.
  double cost_of(const Buffer<double>& direction) {
    constexpr std::size_t spacing = 4;
    const std::size_t draws = 1 + std::max<std::size_t>(1, 32 / order_.size());
    const Buffer<float> along(direction.begin(), direction.end());
    for (Share& share : shares_) share.sum = 0;
    for_each(order_, [&](Share& share, std::size_t e) {
      share.scores.resize(problem_.num_potentials(e));
      share.visitor.evaluator().potentials(e, along, 0, share.scores);
      double squares = 0;
      double previous = 0;
      for (std::size_t k = 0; k < draws; ++k) {
        for (std::size_t i = 0; i < (k == 0 ? 1 : spacing); ++i)
          share.visitor.visit(e, weights_, 0, true);
        const double score =
            dot(share.scores.data(), share.visitor.marginals().data(), share.scores.size());
        if (k > 0) squares += (score - previous) * (score - previous);
        previous = score;
      }
      const double variance =
          static_cast<double>(noise_.samples[e]) * squares / (2 * static_cast<double>(draws - 1));
      share.sum += problem_.importance(e) * variance;
    });
    return total() / 2 + context_.options.l2 * whole(direction).square().sum();
  }

 private:
  struct alignas(64) Share {
    ExampleVisitor<float> visitor;
    Buffer<float> gradient;  // All 0 between steps.
    Buffer<float> scores;
    double sum = 0;
  };

  void for_each(std::span<const std::uint32_t> examples, auto visit) {
    const auto run_share = [&](std::size_t k) {
      for (std::size_t i = k; i < examples.size(); i += shares_.size()) {
        throw_if_cancelled(context_.options.stop);
        visit(shares_[k], examples[i]);
      }
    };
    shares_.size() == 1 ? run_share(0) : context_.pool.for_each(shares_.size(), run_share);
  }

  [[nodiscard]] double total() const {
    double sum = 0;
    for (const Share& share : shares_) sum += share.sum;
    return sum;
  }

  // The l1 penalty gets a proximal step.
  void step() {
    const auto l1 = static_cast<float>(context_.options.l1 / static_cast<double>(batches_));
    const auto l2 = static_cast<float>(context_.options.l2 / static_cast<double>(batches_));
    const auto rate = static_cast<float>(context_.options.learning_rate.value_or(0.3));
    for_chunks(context_.pool, weights_.size(), [&](Chunk c) {
      Eigen::ArrayXf gradient = 2 * l2 * c(weights_);
      for (Share& share : shares_) {
        gradient += c(share.gradient);
        c(share.gradient) = 0;
      }
      c(squares_) += gradient.square();
      const auto sizes = c(noise_.feature_sizes);
      const Eigen::ArrayXf rates = (sizes > 0).select(rate * c(squares_).rsqrt() / sizes, 0.0F);
      const Eigen::ArrayXf moved = c(weights_) - rates * gradient;
      c(weights_) = moved - moved.max(-l1 * rates).min(l1 * rates);
      c(sums_) += c(weights_).cast<double>();
    });
    ++steps_;
  }

  FitContext context_;
  const Problem& problem_;
  const GradientNoise& noise_;
  Buffer<float> weights_;
  Buffer<float> squares_;
  Buffer<double> sums_;  // Of the weights in this round.
  double steps_ = 0;
  std::size_t batches_ = 1;
  std::vector<std::uint32_t> order_;
  std::vector<Share> shares_;
  Random random_;
};

}  // namespace

// The tolerance is a fraction of what the weights gain over 0, but of no more than a nat for each,
// which is twice what the data's own sampling error costs.
void stochastic_approximation(const FitContext& context, const GradientNoise& noise,
                              FitResult& result) {
  constexpr std::size_t first_round = 16;
  const FitOptions& options = context.options;
  const auto num_weights = static_cast<double>((whole(noise.feature_sizes) > 0).count());
  const std::size_t limit =
      options.max_iterations.value_or(context.problem.num_examples() < 100 ? 131056 : 1008);
  result.weights.resize(context.problem.num_weights(), 0);
  result.algorithm = Algorithm::adagrad;
  result.stop_reason = StopReason::iteration_limit;
  Approximation method(context, noise, result.weights);
  double distance = unknown_distance;
  for (std::size_t round = first_round; result.iterations < limit; round *= 2) {
    // A remnant too short for a round of its own joins the round before.
    const std::size_t left = limit - result.iterations;
    const std::size_t passes = left < 2 * round ? left : round;
    method.start_round();
    double sum = 0;
    for (std::size_t pass = 1; pass <= passes; ++pass) {
      sum += method.run_pass();
      result.objective = sum / static_cast<double>(pass);
      if (context.report({Algorithm::adagrad, ++result.iterations, result.objective, distance,
                          [&] { return method.average(); }})) {
        continue;
      }
      result.weights = method.average();
      result.stop_reason = StopReason::stopped_early;
      return;
    }
    Buffer<double> change = std::exchange(result.weights, method.average());
    whole(change) -= whole(result.weights);
    if (round == first_round) continue;
    const double scale =
        std::clamp(method.cost_of(result.weights), 1.0, std::max(num_weights, 1.0));
    distance = method.cost_of(change) / scale / 3;  // The earlier average has 2/3 of the variance.
    if (distance > options.tolerance) continue;
    result.stop_reason = StopReason::converged;
    return;
  }
}

}  // namespace sepset
