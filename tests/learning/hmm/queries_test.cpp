#include "sepset/learning/hmm/queries.hpp"

#include <numbers>

#include "learning/hmm/examples.hpp"
#include "sepset/inference/exact.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

TEST_CASE("An HMM gives the answers of Li Hang's examples 10.2 and 10.3") {
  const HmmParameters hmm{3,
                          {.2, .4, .4},
                          {.5, .2, .3, .3, .5, .2, .2, .3, .5},
                          CategoricalEmissions{2, {.5, .5, .4, .6, .7, .3}}};
  const Sequences data{{0, 3}, {0, 1, 0}};
  CHECK_THAT(std::exp(log_likelihoods(hmm, data.view())[0]), WithinAbs(0.130218, 1e-12));
  const HmmPaths best = viterbi(hmm, data.view());
  CHECK(best.states == Path{2, 2, 2});
  CHECK_THAT(std::exp(best.log_probabilities[0]), WithinAbs(0.0147, 1e-12));
  CHECK(posterior_decode(hmm, data.view()) == Path{2, 1, 2});
  const HmmPosteriors beliefs = posteriors(hmm, data.view());
  CHECK(max_abs_difference(std::span(beliefs.probabilities).subspan(3, 3),
                           {.319311, .415426, .265263}) < 1e-6);
}

TEST_CASE("An unrolled HMM gives the same answers under the generic engines") {
  const int kind = GENERATE(range(0, num_examples));
  CAPTURE(kind);
  const HmmParameters hmm = example(kind);
  Sequences data = drawn(hmm, {4, kind == 0 ? 600U : 30U});
  mask(data, 0.2, 0.1);
  const FactorGraph graph = to_factor_graph(unroll(hmm, data.view(), 1).view());
  const MarginalsResult exact = exact_marginals(graph);
  const HmmPosteriors beliefs = posteriors(hmm, data.view());
  CHECK_THAT(beliefs.log_likelihoods[1], WithinAbs(exact.log_partition, 1e-8));
  CHECK(max_abs_difference(std::span(beliefs.probabilities).subspan(8), exact.variables.values()) <
        1e-9);
  CHECK_THAT(viterbi(hmm, data.view()).log_probabilities[1],
             WithinAbs(exact_map(graph).log_score, 1e-8));
}

TEST_CASE("A missing coordinate is summed out of a Gaussian") {
  const HmmParameters hmm{
      1, {1}, {1}, GaussianEmissions{2, 1, Covariance::full, {}, {5, 1}, {1, .8, .8, 4}}};
  const double nan = std::nan("");
  const Sequences data{.starts = {0, 1, 2}, .values = {nan, 3, nan, nan}, .dimensions = 2};
  CHECK(max_abs_difference(log_likelihoods(hmm, data.view()),
                           {-std::log(8 * std::numbers::pi) / 2 - 0.5, 0}) < 1e-12);
}

TEST_CASE("A sequence of probability 0 scores -inf, and is named by all else") {
  const HmmParameters hmm{2, {1, 0}, {0, 1, 0, 1}, CategoricalEmissions{2, {1, 0, 0, 1}}};
  const Sequences data{{0, 2, 4}, {0, 1, 0, 0}};
  CHECK(log_likelihoods(hmm, data.view()) == std::vector{0.0, forbidden});
  CHECK_THROWS_WITH(viterbi(hmm, data.view()), Says("sequence 2 is impossible"));
  CHECK_THROWS_AS(posterior_decode(hmm, data.view()), Impossible);
  CHECK_THROWS_WITH(baum_welch(hmm, data.view()), Says("sequence 2"));
}

TEST_CASE("HmmObservations of the wrong shape or range are errors") {
  const auto score = [](const HmmParameters& hmm, const Sequences& data) {
    return log_likelihoods(hmm, data.view());
  };
  CHECK_THROWS_WITH(score(casino(), {{0, 4}, std::vector<Symbol>(12), {}, 3}), Says("one column"));
  CHECK_THROWS_WITH(score(casino(), {{0, 2, 4}, std::vector<Symbol>(5)}),
                    Says("add up to 4, but there are 5"));
  CHECK_THROWS_WITH(score(casino(), {{0, 1, 3}, {0, 0, 6}}),
                    Says("sequence 2 has 6 at position 2"));
  CHECK_THROWS_WITH(score(example(1), {{0, 1}, {}, {1, 2.5}, 2}), Says("whole number"));
  CHECK_THROWS_WITH(score(example(2), {{0, 1}, {}, {1}}), Says("2 numbers at a time"));
}

TEST_CASE("100,000 symbols do not underflow") {
  const std::size_t states = GENERATE(3, 13);
  const double share = 1 / static_cast<double>(states);
  const HmmParameters hmm{states, std::vector(states, share), std::vector(states * states, share),
                          CategoricalEmissions{4, std::vector(4 * states, 0.25)}};
  const Sequences data{{0, 100000}, std::vector<Symbol>(100000, 1)};
  CHECK_THAT(log_likelihoods(hmm, data.view())[0], WithinAbs(-138629.436, 1e-3));
}

}  // namespace
}  // namespace sepset::test
