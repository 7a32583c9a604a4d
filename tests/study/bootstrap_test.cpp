#include "sepset/models/study/bootstrap.hpp"

#include <cmath>

#include "sepset/graph/support/random.hpp"
#include "support/catch.hpp"

namespace sepset {
namespace {

// Two taggers on sentences of 5 to 24 tokens. One sentence in five is hard for both, so errors come
// in clumps, and an interval that took tokens to be independent would be too narrow.
struct Taggers {
  static constexpr double accuracy = 1 - (0.8 * 0.02 + 0.2 * 0.3);

  Taggers(std::size_t sentences, double extra_errors, Random& random) {
    for (std::size_t s = 0; s < sentences; ++s) {
      const std::size_t length = 5 + random.below(20);
      const double errors = random.below(5) == 0 ? 0.3 : 0.02;
      for (const auto& [shares, rate] :
           {std::pair(&first, errors), {&second, errors + extra_errors}}) {
        Share& share = shares->emplace_back(Share{0, static_cast<double>(length)});
        for (std::size_t t = 0; t < length; ++t) share.earned += random.uniform() >= rate ? 1 : 0;
      }
    }
  }

  Shares first;
  Shares second;
};

TEST_CASE("Intervals cover the truth 95 times in 100", "[bootstrap]") {
  constexpr int runs = 600;  // A standard error of 0.9 in 100.
  Random random(1);
  const ThreadPool pool(1);
  double scores = 0;
  double differences = 0;
  for (int run = 0; run < runs; ++run) {
    const Taggers taggers(150, 0.01, random);
    const Bootstrap bootstrap({taggers.first, taggers.second}, 400, run, pool);
    const auto covers = [](Estimate e, double truth) { return e.low <= truth && truth <= e.high; };
    scores += covers(bootstrap.estimate(0), Taggers::accuracy) ? 1.0 / runs : 0;
    differences += covers(bootstrap.difference(0, 1), 0.01) ? 1.0 / runs : 0;
  }
  CAPTURE(scores, differences);
  CHECK(std::abs(scores - 0.95) < 0.025);
  CHECK(std::abs(differences - 0.95) < 0.025);
}

TEST_CASE("A perfect score has Clopper and Pearson's interval", "[bootstrap]") {
  const Shares right(20, {1, 1});
  const Shares wrong(20, {0, 1});
  const Bootstrap bootstrap({right, wrong}, 100, 0, ThreadPool(1));
  CHECK(std::abs(bootstrap.estimate(0).low - 0.8316) < 1e-4);
  CHECK(std::abs(bootstrap.estimate(1).high - 0.1684) < 1e-4);
}

TEST_CASE("The paired test is the sign test where each sentence is right or wrong", "[bootstrap]") {
  // 10 wins and 2 losses: p = 2 (1 + 12 + 66) / 2^12.
  Shares first(30, {1, 1});
  Shares second = first;
  CHECK(paired_p_value(first, second, 0) == 1);
  for (std::size_t s = 0; s < 12; ++s) (s < 10 ? second : first)[2 * s].earned = 0;
  CHECK(std::abs(paired_p_value(first, second, 0) - 158.0 / 4096) < 0.003);
}

TEST_CASE("Resampling does not depend on the threads", "[bootstrap]") {
  Random random(2);
  const Taggers taggers(40, 0, random);
  const auto low = [&](std::size_t threads) {
    return Bootstrap({taggers.first}, 500, 3, ThreadPool(threads)).estimate(0).low;
  };
  CHECK(low(1) == low(3));
}

}  // namespace
}  // namespace sepset
