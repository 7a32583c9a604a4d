#include "chain_data.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/learning/softmax_problem.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

using enum Algorithm;

constexpr std::array batch_methods = {lbfgs, bfgs, newton, gd, gis, iis};
constexpr std::array every_method = {dual, lbfgs, bfgs,    newton,     gd, gis,
                                     iis,  sgd,   adagrad, perceptron, pa, arow};

std::unique_ptr<Problem> make_problem(const std::string& model, const Recipe& recipe) {
  const ChainData data(recipe);
  if (model == "crf") return std::make_unique<ChainProblem>(data.problem);
  const auto& starts = data.observations.starts;
  const AttributeFeatures features(data.observations, data.labelling,
                                   {.transitions = model == "memm", .local = true});
  return std::make_unique<SoftmaxProblem>(
      features.compile(data.observations, ThreadPool(1), data.labelling.previous_labels(starts)),
      starts, data.labelling);
}

// Passes everything on, but for a fault that a test can choose.
class Altered final : public Problem {
 public:
  enum class Fault { no_derivative, uphill_gradient, unpadded };

  Altered(const Problem& inner, Fault fault) : inner_(&inner), fault_(fault) {}

  [[nodiscard]] std::size_t num_weights() const override {
    return inner_->num_weights() - (fault_ == Fault::unpadded ? 1 : 0);
  }
  [[nodiscard]] std::size_t num_examples() const override { return inner_->num_examples(); }
  [[nodiscard]] std::size_t num_potentials(std::size_t e) const override {
    return inner_->num_potentials(e);
  }
  [[nodiscard]] Rows rows() const override { return inner_->rows(); }
  [[nodiscard]] double importance(std::size_t e) const override { return inner_->importance(e); }
  [[nodiscard]] std::span<const std::uint32_t> observed(std::size_t e) const override {
    return inner_->observed(e);
  }
  [[nodiscard]] std::span<const Band> bands() const override { return inner_->bands(); }
  [[nodiscard]] std::span<const float> curvature_hints() const override { return {}; }
  [[nodiscard]] Change measure(std::size_t e, std::span<const float> marginals,
                               std::span<const float> change) const override {
    return inner_->measure(e, marginals, change);
  }

 private:
  template <class T>
  struct Steps final : Evaluator<T> {
    explicit Steps(const Altered& problem)
        : inner(problem.inner_->evaluator<T>()),
          sign(problem.fault_ == Fault::uphill_gradient ? -1 : 1) {}

    void potentials(std::size_t e, std::span<const T> w, T threshold, std::span<T> out) override {
      inner->potentials(e, w, threshold, out);
    }
    double marginals(std::size_t e, std::span<const T> scores, std::span<T> out) override {
      return inner->marginals(e, scores, out);
    }
    void adjoint(std::size_t e, std::span<const T> values, T scale, std::span<T> w) override {
      inner->adjoint(e, values, sign * scale, w);
    }
    void best(std::size_t e, std::span<const T> scores, std::vector<std::uint32_t>& out) override {
      inner->best(e, scores, out);
    }

    std::unique_ptr<Evaluator<T>> inner;
    T sign;
  };

  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override {
    return std::make_unique<Steps<float>>(*this);
  }
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override {
    return std::make_unique<Steps<double>>(*this);
  }

  const Problem* inner_;
  Fault fault_;
};

TEST_CASE("Every likelihood optimiser reaches the same optimum", "[optimisers]") {
  const std::string model = GENERATE("crf", "memm", "logistic");
  const Penalty penalty = GENERATE(Penalty{0, 1}, Penalty{0.3, 0.1}, Penalty{1, 0});
  const auto problem = make_problem(model, {.sequences = 30, .attributes = 20, .importance = true});
  const double optimum = fit(*problem, {lbfgs, penalty.l1, penalty.l2, 1e-11, {}, 1}).objective;
  const ThreadPool pool(1);
  for (const Algorithm algorithm : every_method) {
    if (!maximises_likelihood(algorithm) || (algorithm == dual && penalty.l2 == 0)) continue;
    const double tolerance = algorithm == sgd || algorithm == adagrad ? 1e-4 : 1e-7;
    const auto result = fit(*problem, {algorithm, penalty.l1, penalty.l2, tolerance, 10000, 1});
    CAPTURE(model, penalty.l1, penalty.l2, name_of(algorithm), result.iterations);
    CHECK(result.converged());
    CHECK_THAT(Objective<double>(*problem, penalty, pool)(result.weights),
               WithinRel(optimum, tolerance));
    CHECK_THAT(result.objective, WithinRel(optimum, tolerance));
    if (result.gap) CHECK(result.objective - *result.gap <= optimum + 1e-9);
  }
}

TEST_CASE("No optimiser claims a tolerance that it missed on awkward features", "[optimisers]") {
  const Values values = GENERATE(Values::real, Values::badly_scaled);
  const ChainData data({.sequences = 40, .attributes = 12, .dense = true, .values = values});
  const double optimum = fit(data.problem, {lbfgs, 0, 0.1, 1e-11, {}, 1}).objective;
  for (const Algorithm algorithm : {bfgs, newton, gd, sgd, adagrad}) {
    const auto result = fit(data.problem, {algorithm, 0, 0.1, 1e-3, {}, 1});
    CAPTURE(name_of(algorithm), result.iterations, result.objective, optimum);
    CHECK((result.converged() || algorithm == sgd || algorithm == adagrad));
    if (result.converged()) CHECK(result.objective <= optimum * (1 + 1e-3));
  }
}

TEST_CASE("Products with the Hessian match differences of the gradient", "[optimisers]") {
  const std::string model = GENERATE("crf", "memm", "logistic");
  const Recipe recipe = GENERATE(Recipe{.values = Values::real, .importance = true},
                                 Recipe{.labels = 5, .edge_attributes = 3},
                                 Recipe{.sequences = 1500, .max_length = 3});
  const auto exact = make_problem(model, recipe);
  const Altered differenced(*exact, Altered::Fault::no_derivative);
  const std::size_t size = exact->num_weights();
  const Buffer<double> weights = fit(*exact, {.max_iterations = 2, .threads = 1}).weights;
  Random random(3);
  Buffer<double> direction = weights;
  for (double& value : direction) value = value == 0 ? 0 : random.uniform(-1, 1);

  const ThreadPool pool(2);
  const auto gradient_at = [&](double step) {
    Buffer<double> point = weights;
    Buffer<double> gradient(size);
    for (std::size_t k = 0; k < size; ++k) point[k] += step * direction[k];
    Objective<double>(*exact, {0, 0.3}, pool)(point, gradient);
    return gradient;
  };
  Buffer<double> expected = gradient_at(1e-5);
  const Buffer<double> behind = gradient_at(-1e-5);
  for (std::size_t k = 0; k < size; ++k) expected[k] = (expected[k] - behind[k]) / 2e-5;

  for (const Problem* problem : std::array<const Problem*, 2>{exact.get(), &differenced}) {
    Buffer<double> product(size);
    Objective<double>(*problem, {0, 0.3}, pool).hessian_times(weights, direction, product);
    CAPTURE(model, recipe.sequences, recipe.labels, problem == &differenced);
    CHECK(max_abs_difference(product, expected) < 1e-6);
  }
}

TEST_CASE("Newton's method needs few steps, with or without a written Hessian", "[optimisers]") {
  const ChainData data({.sequences = 60, .attributes = GENERATE(10U, 3000U), .per_token = 6});
  const auto result = fit(data.problem, {newton, 0, 0.1, 1e-12, {}, 1});
  CHECK(result.converged());
  CHECK(result.iterations <= 14);
}

TEST_CASE("A failed line search is reported, and the start is kept", "[optimisers]") {
  const ChainData data({});
  const Altered uphill(data.problem, Altered::Fault::uphill_gradient);
  const Algorithm algorithm = GENERATE(automatic, lbfgs, bfgs, newton, gd);
  const auto result = fit(uphill, {.algorithm = algorithm, .l1 = GENERATE(0.0, 0.1), .threads = 1});
  CAPTURE(name_of(algorithm));
  CHECK(result.stop_reason == StopReason::no_progress);
  CHECK(max_abs_difference(result.weights, Buffer<double>(uphill.num_weights(), 0)) < 1e-12);
}

TEST_CASE("Weights that do not fill whole vectors are refused", "[optimisers]") {
  const ChainData data({});
  CHECK_THROWS_WITH(fit(Altered(data.problem, Altered::Fault::unpadded)), Says("whole vectors"));
}

TEST_CASE("Every optimiser stops when told to, and says why", "[optimisers]") {
  const ChainData data({.sequences = 60, .attributes = 10});
  FitOptions options{.algorithm = GENERATE(from_range(every_method)), .threads = 2};
  CAPTURE(name_of(options.algorithm));
  SECTION("at the limit, with the same bits each time") {
    options.max_iterations = GENERATE(0U, 1U, 3U);
    const auto result = fit(data.problem, options);
    CHECK(result.stop_reason == StopReason::iteration_limit);
    CHECK(result.iterations == options.max_iterations);
    CHECK(max_abs_difference(result.weights, fit(data.problem, options).weights) == 0);
  }
  SECTION("early, with the weights that it showed") {
    Buffer<double> shown;
    options.stop_early = [&](const FitProgress& progress) {
      shown = progress.weights();
      return progress.iteration == 2;
    };
    const auto result = fit(data.problem, options);
    CHECK(result.stop_reason == StopReason::stopped_early);
    CHECK(result.iterations == 2);
    CHECK(max_abs_difference(result.weights, shown) == 0);
  }
  SECTION("by cancelling") {
    std::stop_source source;
    options.stop = source.get_token();
    options.on_progress = [&](const FitProgress& /*progress*/) { source.request_stop(); };
    CHECK_THROWS_AS(fit(data.problem, options), Cancelled);
  }
}

TEST_CASE("A batch method that starts at the optimum stays there", "[optimisers]") {
  const ChainData data({});
  const auto best = fit(data.problem, {.tolerance = 1e-11, .threads = 1});
  const auto result = fit(data.problem, {GENERATE(from_range(batch_methods))}, best.weights);
  CHECK(result.converged());
  CHECK(result.iterations <= 1);
  CHECK_THAT(result.objective, WithinRel(best.objective, 1e-9));
}

// The three methods as their papers give them, on whole vectors and with a plain average.
std::vector<double> textbook(const Problem& problem, const FitOptions& options) {
  const auto evaluator = problem.evaluator<double>();
  const auto observed = problem.observed(0);
  const std::size_t size = problem.num_weights();
  std::vector<double> weights(size, 0);
  std::vector<double> variances(size, 1);
  std::vector<double> average(size, 0);
  std::vector<double> scores(problem.num_potentials(0));
  std::vector<std::uint32_t> best;
  for (std::size_t pass = 0; pass < options.iteration_limit(); ++pass) {
    evaluator->potentials(0, weights, 0, scores);
    evaluator->best(0, scores, best);
    std::vector<double> selections(scores.size(), 0);
    double wrong = 0;
    for (std::size_t k = 0; k < best.size(); ++k) {
      selections[observed[k]] += 1;
      selections[best[k]] -= 1;
      wrong += observed[k] != best[k] ? 1 : 0;
    }
    std::vector<double> d(size, 0);
    evaluator->adjoint(0, selections, 1, d);
    double loss = std::sqrt(wrong);
    double spread = 0;
    for (std::size_t k = 0; k < size; ++k) {
      loss -= weights[k] * d[k];
      spread += variances[k] * d[k] * d[k];
    }
    const double c = options.aggressiveness;
    double length = options.algorithm == pa ? std::min(c, loss / spread) : 1;
    if (options.algorithm == arow) length = loss / (spread + 1 / c);
    for (std::size_t k = 0; k < size; ++k) {
      weights[k] += length * variances[k] * d[k];
      if (options.algorithm == arow) variances[k] = 1 / (1 / variances[k] + c * d[k] * d[k]);
      average[k] += weights[k] / static_cast<double>(options.iteration_limit());
    }
  }
  return average;
}

TEST_CASE("The methods that learn from mistakes follow their papers", "[optimisers]") {
  const auto problem = make_problem(
      GENERATE("crf", "memm"),
      {.sequences = 1, .max_length = 60, .attributes = 6, .values = Values::real, .seed = 2});
  const FitOptions options{.algorithm = GENERATE(perceptron, pa, arow),
                           .max_iterations = 5,
                           .aggressiveness = GENERATE(0.01, 1.0)};
  CAPTURE(name_of(options.algorithm), options.aggressiveness);
  const auto result = fit(*problem, options);
  REQUIRE(result.iterations == 5);
  CHECK(max_abs_difference(result.weights, textbook(*problem, options)) < 1e-4);
}

TEST_CASE("The methods that learn from mistakes stop when they make none", "[optimisers]") {
  const ChainData data({.sequences = 20, .labels = GENERATE(3U, 130U), .attributes = 100000});
  const auto result =
      fit(data.problem, {.algorithm = GENERATE(perceptron, pa, arow), .max_iterations = 200});
  CHECK(result.converged());
  CHECK(result.iterations > 1);
  CHECK(result.objective == 0);
}

TEST_CASE("An optimiser that does not suit names one that does", "[optimisers]") {
  const ChainData negative({.values = Values::real});
  CHECK_THROWS_WITH(fit(negative.problem, {gis}), Says("never negative") && Says("lbfgs"));
  CHECK_THROWS_WITH(fit(negative.problem, {iis}), Says("never negative") && Says("lbfgs"));
  const ChainData large({.sequences = 400, .attributes = 1000000, .per_token = 20});
  CHECK_THROWS_WITH(fit(large.problem, {bfgs}), Says("GB") && Says("Use lbfgs"));
  CHECK_THROWS_WITH((FitOptions{perceptron, 1}.check()), Says("has no penalty"));
  CHECK_THROWS_WITH(FitOptions{.learning_rate = 0}.check(), Says("learning rate is 0"));
  CHECK_THROWS_WITH(FitOptions{.aggressiveness = -1}.check(), Says("aggressiveness is -1"));
}

}  // namespace
}  // namespace sepset::test
