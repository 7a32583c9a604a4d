#include "sepset/learning/fit.hpp"

#include "chain_data.hpp"
#include "sepset/graph/support/error.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// Each is large enough for single precision and dual ascent to be chosen.
Recipe recipe_for(const std::string& kind) {
  Recipe recipe{.sequences = 500, .max_length = 12, .labels = 6, .attributes = 300};
  if (kind == "many") recipe = {.sequences = 2200, .max_length = 4, .labels = 4, .attributes = 500};
  if (kind == "dense") recipe.attributes = 12;
  if (kind == "dense") recipe.dense = true;
  if (kind == "dense" || kind == "weighted") recipe.values = Values::real;
  if (kind == "weighted") recipe.importance = true;
  if (kind == "repeated") recipe.repeats = 4;
  if (kind == "badly scaled") recipe.values = Values::badly_scaled;
  if (kind == "edges") recipe.edge_attributes = 4;
  if (kind == "transitions") recipe.attributes = 0;
  return recipe;
}

struct Value {
  double objective = 0;
  double steepest = 0;  // The largest part of the smallest subgradient: 0 only at the optimum.
};

Value value_at(const Problem& problem, Penalty penalty, const Buffer<double>& weights) {
  const ThreadPool pool(1);
  Buffer<double> gradient(weights.size(), 0);
  Value value{Objective<double>(problem, penalty, pool)(weights, gradient)};
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double slope = weights[k] == 0
                             ? std::abs(gradient[k]) - penalty.l1
                             : std::abs(gradient[k] + std::copysign(penalty.l1, weights[k]));
    value.steepest = std::max(value.steepest, slope);
  }
  return value;
}

// The optimiser only proposes it; the vanishing subgradient shows that it is the optimum.
double optimum_of(const Problem& problem, Penalty penalty) {
  const auto tight = fit(problem, {Algorithm::lbfgs, penalty.l1, penalty.l2, 1e-11, 10000, 1});
  const Value value = value_at(problem, penalty, tight.weights);
  REQUIRE(value.steepest < 1e-2);
  return value.objective;
}

void check_every_algorithm(const std::string& kind, Penalty penalty, std::size_t threads = 1) {
  CAPTURE(kind, penalty.l1, penalty.l2, threads);
  const ChainData data(recipe_for(kind));
  const double optimum = optimum_of(data.problem, penalty);
  for (const auto algorithm : {Algorithm::automatic, Algorithm::dual, Algorithm::owlqn}) {
    for (const double tolerance : {1e-2, 1e-5}) {
      const auto result =
          fit(data.problem, {algorithm, penalty.l1, penalty.l2, tolerance, 2000, threads});
      const double objective = value_at(data.problem, penalty, result.weights).objective;
      const double excess = (objective - optimum) / objective;
      CAPTURE(name_of(algorithm), name_of(result.algorithm), tolerance, result.iterations, excess);
      CHECK_THAT(result.objective, WithinRel(objective, 1e-6));
      // Dual ascent alone may give up, but must then say so.
      CHECK((result.converged() || algorithm == Algorithm::dual));
      if (result.converged()) CHECK(excess <= tolerance);
      CHECK(result.gap.has_value() == (penalty.l2 > 0));
      if (result.gap) CHECK(excess <= *result.gap / objective + 1e-9);
    }
  }
}

TEST_CASE("Fitting ends within the tolerance under every penalty", "[learning]") {
  check_every_algorithm(
      "sparse", GENERATE(Penalty{0, 1}, Penalty{0, 0.01}, Penalty{0.1, 0.1}, Penalty{1, 0}));
}

TEST_CASE("Fitting ends within the tolerance on awkward features", "[learning]") {
  const auto* kind =
      GENERATE("dense", "weighted", "repeated", "badly scaled", "edges", "transitions");
  check_every_algorithm(kind, {0, 1});
}

TEST_CASE("Fitting an elastic net ends within the tolerance on awkward features", "[learning]") {
  check_every_algorithm(
      GENERATE("dense", "weighted", "repeated", "badly scaled", "edges", "transitions"),
      {0.1, 0.1});
}

TEST_CASE("Fitting ends within the tolerance on several threads", "[learning]") {
  check_every_algorithm("many", {0, 0.5}, GENERATE(2U, 8U));
}

TEST_CASE("The gap is a bound long before convergence", "[learning]") {
  const ChainData data(recipe_for(GENERATE("weighted", "many")));
  const Penalty penalty = GENERATE(Penalty{0, 2}, Penalty{0.5, 0.1});
  const double optimum = optimum_of(data.problem, penalty);
  for (const auto algorithm : {Algorithm::dual, Algorithm::lbfgs}) {
    for (const std::size_t limit : {0U, 1U, 2U, 5U}) {
      CAPTURE(penalty.l1, name_of(algorithm), limit);
      const auto result = fit(data.problem, {algorithm, penalty.l1, penalty.l2, 1e-9, limit, 2});
      CHECK(result.stop_reason == StopReason::iteration_limit);
      CHECK(result.iterations == limit);
      CHECK(result.objective - result.gap.value_or(0) <= optimum);
    }
  }
}

TEST_CASE("The same seed and threads give the same bits", "[learning]") {
  const ChainData data(recipe_for("many"));
  const FitOptions options{.algorithm = GENERATE(Algorithm::dual, Algorithm::lbfgs),
                           .max_iterations = 5,
                           .threads = GENERATE(1U, 2U, 8U),
                           .seed = 7};
  CAPTURE(name_of(options.algorithm), options.threads);
  CHECK(max_abs_difference(fit(data.problem, options).weights,
                           fit(data.problem, options).weights) == 0);
}

TEST_CASE("A tolerance of 0 still ends, and not by the limit", "[learning]") {
  const auto result = fit(ChainData({}).problem, {.tolerance = 0, .threads = 1});
  CHECK(result.stop_reason != StopReason::iteration_limit);
  CHECK(result.gap.value_or(1) < 1e-9);
}

TEST_CASE("Fitting stops when it is cancelled", "[learning]") {
  const ChainData data(recipe_for("many"));
  std::stop_source source;
  std::size_t reports = 0;
  const FitOptions options{.algorithm = GENERATE(Algorithm::dual, Algorithm::lbfgs),
                           .threads = GENERATE(1U, 2U),
                           .stop = source.get_token(),
                           .on_progress = [&](const FitProgress& progress) {
                             CHECK(progress.iteration == ++reports);
                             if (reports == 2) source.request_stop();
                           }};
  CHECK_THROWS_AS(fit(data.problem, options), Cancelled);
  CHECK(reports == 2);
}

TEST_CASE("Settings out of range are refused", "[learning]") {
  CHECK_THROWS_WITH(FitOptions{.l1 = -1}.check(), Says("l1 is -1"));
  CHECK_THROWS_WITH(FitOptions{.l2 = std::nan("")}.check(), Says("l2 is nan"));
  CHECK_THROWS_WITH((FitOptions{Algorithm::dual, 0, 0}.check()), Says("use lbfgs"));
}

}  // namespace
}  // namespace sepset::test
