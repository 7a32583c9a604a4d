#include "sepset/inference/softmax.hpp"

#include "sepset/graph/support/random.hpp"
#include "sepset/graph/support/simd.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// Padded rows. The padding holds large numbers, which must not count.
std::vector<float> random_rows(std::size_t rows, std::size_t labels, double scale, Random& random) {
  std::vector<float> scores(rows * padded(labels), 1e9F);
  for (std::size_t k = 0; k < scores.size(); ++k) {
    const std::size_t label = k % padded(labels);
    if (label >= labels) continue;
    const bool is_forbidden = label > 0 && random.below(4) == 0;
    scores[k] = static_cast<float>(is_forbidden ? forbidden : random.uniform(-scale, scale));
  }
  return scores;
}

double log_sum(std::size_t labels, auto score) {
  long double sum = 0;
  for (Label j = 0; j < labels; ++j) sum += std::exp(static_cast<long double>(score(j)));
  return static_cast<double>(std::log(sum));
}

TEST_CASE("Rows without edges are normalised one by one", "[inference]") {
  const std::size_t labels = GENERATE(1U, 2U, 5U, 16U, 17U, 70U);
  const double scale = GENERATE(1.0, 300.0);
  CAPTURE(labels, scale);
  Random random(labels);
  const std::size_t stride = padded(labels);
  const std::vector<float> floats = random_rows(200, labels, scale, random);
  const std::vector<double> doubles(floats.begin(), floats.end());

  double log_partition = 0;
  std::vector<double> expected(doubles.size());
  for (std::size_t at = 0; at < doubles.size(); at += stride) {
    const double log_z = log_sum(labels, [&](Label j) { return doubles[at + j]; });
    for (Label j = 0; j < labels; ++j) expected[at + j] = std::exp(doubles[at + j] - log_z);
    log_partition += log_z;
  }
  std::vector<double> marginals(doubles.size(), 1);
  std::vector<float> float_marginals(doubles.size(), 1);
  CHECK_THAT(softmax_rows<double>(doubles, labels, marginals), WithinAbs(log_partition, 1e-8));
  CHECK_THAT(softmax_rows<double>(doubles, labels, {}), WithinAbs(log_partition, 1e-8));
  CHECK_THAT(softmax_rows<float>(floats, labels, float_marginals), WithinAbs(log_partition, 1e-3));
  CHECK(max_abs_difference(marginals, expected) < 1e-12);
  CHECK(max_abs_difference(float_marginals, expected) < 1e-5);
}

TEST_CASE("Local normalisation takes each log Z from the state before", "[inference]") {
  const std::size_t labels = GENERATE(1U, 2U, 5U, 16U, 17U, 70U);
  const double scale = GENERATE(1.0, 300.0);  // The larger underflows as probabilities.
  const bool shared = GENERATE(true, false);
  CAPTURE(labels, scale, shared);
  constexpr std::size_t length = 6;
  Random random(labels);
  const std::vector<float> states = random_rows(length, labels, scale, random);
  const auto transitions = random_rows(labels * (shared ? 1 : length - 1), labels, scale, random);
  const BasicChain<float> before{length, labels, states, transitions, {}, {}, {}, padded(labels)};

  std::vector<float> normalised = states;
  BasicChain<float> after = before;
  after.states = normalised;
  LocalNormaliser(shared ? before.transitions : std::span<const float>(), labels)
      .normalise(after, normalised);

  std::vector<double> found;
  std::vector<double> expected;
  for (std::size_t t = 0; t < length; ++t) {
    for (Label i = 0; i < labels; ++i) {
      double score = before.state(t, i);
      if (t == 0) score -= log_sum(labels, [&](Label j) { return before.state(0, j); });
      const auto next = [&](Label j) {
        return before.transition(t, i, j) + before.state(t + 1, j);
      };
      expected.push_back(t + 1 < length ? score - log_sum(labels, next) : score);
      found.push_back(after.state(t, i));
    }
  }
  CHECK(max_abs_difference(found, expected) < 4e-6 * scale);
}

}  // namespace
}  // namespace sepset::test
