#include "learning/hmm/examples.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/hmm/queries.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

std::vector<double> numbers_of(const Emissions& emissions) {
  if (const auto* categorical = std::get_if<CategoricalEmissions>(&emissions))
    return categorical->probabilities;
  if (const auto* poisson = std::get_if<PoissonEmissions>(&emissions)) return poisson->rates;
  const auto& gaussian = std::get<GaussianEmissions>(emissions);
  std::vector<double> numbers = gaussian.weights;
  for (const auto* more : {&gaussian.means, &gaussian.covariances})
    numbers.insert(numbers.end(), more->begin(), more->end());
  return numbers;
}

TEST_CASE("Baum-Welch recovers a dishonest casino's dice from their rolls") {
  const Sequences rolls = drawn(casino(), {30000});
  const HmmParameters given{.num_states = 2, .emissions = CategoricalEmissions{6}};
  const BaumWelchResult fit = baum_welch(given, rolls.view(), {.tolerance = 1e-7, .restarts = 2});
  std::vector<double> dice = numbers_of(fit.parameters.emissions);
  std::vector<double> transitions = fit.parameters.transitions;
  if (dice[5] > dice[11]) {
    std::ranges::rotate(dice, dice.begin() + 6);
    std::ranges::reverse(transitions);
  }
  CHECK(fit.converged);
  CHECK(max_abs_difference(dice, numbers_of(casino().emissions)) < 0.03);
  CHECK(max_abs_difference(transitions, casino().transitions) < 0.03);
  CHECK(fit.free_parameters == 13);
  CHECK_THAT(fit.aic, WithinAbs(26 - 2 * fit.log_likelihood, 1e-9));
  CHECK_THAT(fit.bic, WithinAbs(13 * std::log(30000) - 2 * fit.log_likelihood, 1e-9));
}

TEST_CASE("With gaps and known states, the objective never falls and the truth stays near") {
  const int kind = GENERATE(range(0, num_examples));
  const bool with_prior = GENERATE(false, true);
  CAPTURE(kind, with_prior);
  const HmmParameters truth = example(kind);
  Sequences data = drawn(truth, {1500, 1, 0, 700, 300, 300, 200});
  mask(data, 0.2, 0.05);
  BaumWelchOptions options{.max_iterations = 8, .tolerance = 0, .threads = 2};
  if (with_prior) options.prior = {1, 2, 3, 2, 40, 30, 20};
  const BaumWelchResult fit = baum_welch(truth, data.view(), options);
  REQUIRE(fit.iterations() == 8);
  for (std::size_t k = 1; k <= 8; ++k) CHECK(fit.objectives[k] > fit.objectives[k - 1] - 1e-8);
  double sum = 0;
  for (const double each : log_likelihoods(fit.parameters, data.view())) sum += each;
  CHECK_THAT(fit.log_likelihood, WithinAbs(sum, 1e-7));
  const double error =
      max_abs_difference(numbers_of(fit.parameters.emissions), numbers_of(truth.emissions));
  if (!with_prior) CHECK(error < (kind == 0 ? 0.05 : 0.5));
}

TEST_CASE("States that are never visited, or only last, keep rows that add up to 1") {
  const HmmParameters given{3,
                            {1, 0, 0},
                            {.5, .5, 0, .2, .3, .5, .1, .1, .8},
                            CategoricalEmissions{2, {1, 0, 0, 1, .5, .5}}};
  const Sequences data{{0, 3}, {0, 0, 1}};
  const HmmParameters fitted = baum_welch(given, data.view()).parameters;
  CHECK(max_abs_difference(fitted.transitions, given.transitions) < 1e-12);
  CHECK(viterbi(fitted, data.view()).states == Path{0, 0, 1});
}

TEST_CASE("Constant data, equal columns and more states than data give usable models") {
  const auto covariance = GENERATE(Covariance::diagonal, Covariance::full, Covariance::tied);
  const std::size_t states = GENERATE(2, 5);
  const Sequences data =
      GENERATE(Sequences{{0, 4}, {}, {2, 2, 2, 2}}, Sequences{{0, 3}, {}, {1, 1, 2, 2, 5, 5}, 2});
  const HmmParameters given{.num_states = states,
                            .emissions = GaussianEmissions{data.dimensions, 1, covariance}};
  const BaumWelchResult fit = baum_welch(given, data.view(), {.restarts = 2});
  CHECK(fit.converged);
  CHECK(std::isfinite(viterbi(fit.parameters, data.view()).log_probabilities[0]));
}

TEST_CASE("A fall is not called convergence") {
  const Sequences data{{0, 4}, {}, {2, 2, 2, 2}};
  const HmmParameters below_floor{
      1, {1}, {1}, GaussianEmissions{.means = {2}, .covariances = {1e-30}}};
  const BaumWelchResult fit = baum_welch(below_floor, data.view(), {.max_iterations = 1});
  CHECK(fit.objectives[1] < fit.objectives[0]);
  CHECK_FALSE(fit.converged);
}

TEST_CASE("The seed settles the starting values and the result") {
  const Sequences data = drawn(example(2), {50, 50});
  const auto fit = [&](std::uint64_t seed) {
    return baum_welch({.num_states = 3, .emissions = GaussianEmissions{2}}, data.view(),
                      {.max_iterations = 5, .restarts = 3, .seed = seed, .threads = 2});
  };
  const BaumWelchResult first = fit(1);
  CHECK(first.objectives == fit(1).objectives);
  CHECK(first.objectives[0] != fit(2).objectives[0]);
  CHECK(first.objectives.back() == std::ranges::max(first.restart_objectives));
}

TEST_CASE("Given values are the start; frozen ones and zeros stay, even under a prior") {
  const Sequences data = drawn(example(2), {200});
  HmmParameters given = example(2);
  given.transitions = {.9, .1, 0, 1};
  const auto fit = [&](const BaumWelchOptions& options) {
    return baum_welch(given, data.view(), options).parameters;
  };
  CHECK(fit({.max_iterations = 0}).transitions == given.transitions);
  CHECK(fit({.frozen = {.transitions = true}}).transitions == given.transitions);
  const HmmParameters fitted = fit({.frozen = {.means = true}, .prior = {.transitions = 5}});
  CHECK(fitted.transitions[2] == 0);
  CHECK(fitted.transitions[0] != .9);
  const auto& before = std::get<GaussianEmissions>(given.emissions);
  CHECK(std::get<GaussianEmissions>(fitted.emissions).means == before.means);
  CHECK(std::get<GaussianEmissions>(fitted.emissions).covariances != before.covariances);
  given.transitions.clear();
  CHECK_THROWS_WITH(fit({.frozen = {.transitions = true}}), Says("need starting values"));
}

TEST_CASE("With all states known, Baum-Welch counts") {
  const Sequences data{.starts = {0, 4}, .symbols = {0, 1, 1, 0}, .known = {0, 0, 1, 0}};
  const HmmParameters given{.num_states = 2, .emissions = CategoricalEmissions{2}};
  const HmmParameters fitted =
      baum_welch(given, data.view(), {.prior = {.emissions = 1}}).parameters;
  CHECK(max_abs_difference(fitted.transitions, {.5, .5, 1, 0}) < 1e-12);
  CHECK(max_abs_difference(numbers_of(fitted.emissions), {.6, .4, 1. / 3, 2. / 3}) < 1e-12);
}

TEST_CASE("Baum-Welch can be cancelled") {
  const Sequences data = drawn(casino(), {100});
  const std::stop_source stop;
  const auto cancel = [&](const BaumWelchProgress& /*progress*/) { stop.request_stop(); };
  CHECK_THROWS_AS(
      baum_welch(casino(), data.view(), {.stop = stop.get_token(), .on_progress = cancel}),
      Cancelled);
}

}  // namespace
}  // namespace sepset::test
