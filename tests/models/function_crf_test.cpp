#include "sepset/models/sequence/function_crf.hpp"

#include "sepset/inference/chain_bp.hpp"
#include "support/catch.hpp"
#include "toy_models.hpp"

namespace sepset::test {
namespace {

using Crf = FunctionCrf<std::string>;

// Example 11.1 of Li Hang's Statistical Learning Methods, with labels and positions from 0.
Crf textbook_crf() {
  Crf crf(2);
  const auto transition = [&](Label from, Label to, std::size_t first, std::size_t last, double w) {
    crf.add_transition(
        [=](Label i, Label j, const auto& /*x*/, std::size_t t) {
          return i == from && j == to && first <= t && t <= last;
        },
        w);
  };
  const auto state = [&](Label label, std::size_t first, std::size_t last, double w) {
    crf.add_state([=](Label j, const auto& /*x*/,
                      std::size_t t) { return j == label && first <= t && t <= last; },
                  w);
  };
  transition(0, 1, 1, 2, 1);
  transition(0, 0, 1, 1, 0.6);
  transition(1, 0, 2, 2, 1);
  transition(1, 0, 1, 1, 1);
  transition(1, 1, 2, 2, 0.2);
  state(0, 0, 0, 1);
  state(1, 0, 1, 0.5);
  state(0, 1, 2, 0.8);
  state(1, 2, 2, 0.5);
  return crf;
}

TEST_CASE("The parametric, vector and matrix forms give the textbook's answers", "[models]") {
  const Crf crf = textbook_crf();
  const std::string x = "abc";
  const ChainScores chain = crf.scores(x);
  const auto m = crf.matrices(x);
  const std::vector scores = {3.2, 3.9, 4.3, 3.2, 3.1, 3.8, 2.8, 1.7};
  const double log_partition = 5.564463061;
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(crf.weights().size());
  for (std::size_t k = 0; const Path& y : all_paths(3, 2)) {
    const auto score = WithinAbs(scores[k], 1e-12);
    CHECK_THAT(chain.view().log_score(y), score);
    CHECK_THAT(crf.weights().dot(crf.features(x, y)), score);
    CHECK_THAT(std::log(m[0](0, y[0]) * m[1](y[0], y[1]) * m[2](y[1], y[2])), score);
    mean += std::exp(scores[k++] - log_partition) * crf.features(x, y);
  }
  CHECK(viterbi(chain.view()).assignment == Path{0, 1, 0});
  CHECK_THAT(chain_bp(chain.view()).log_partition, WithinAbs(log_partition, 1e-9));
  CHECK_THAT(std::log((m[0] * m[1] * m[2] * m[3]).value()), WithinAbs(log_partition, 1e-9));
  CHECK((crf.expected_features(x) - mean).norm() < 1e-8);
}

TEST_CASE("Training balances observed and expected features", "[models]") {
  Crf crf(3);
  for (Label k = 0; k < 3; ++k) {
    crf.add_state([k](Label j, const std::string& x, std::size_t t) {
      return j == k ? x[t] - 'b' + 0.5 : 0;
    });
  }
  crf.add_transition([](Label i, Label j, const std::string& x, std::size_t t) {
    return (i == j) == (x[t - 1] == x[t]);
  });
  // Many copies take the path of a large problem.
  Strings inputs;
  std::vector<Path> paths;
  for (int copies = GENERATE(1, 300); copies > 0; --copies) {
    inputs.insert(inputs.end(), {"abca", "c", "", "bbac"});
    paths.insert(paths.end(), {{0, 1, 2, 0}, {1}, {}, {1, 1, 1, 2}});
  }
  const double l2 = 0.3;
  const FitSummary summary = crf.train(inputs, paths, {.l2 = l2, .tolerance = 1e-12});

  double objective = l2 * crf.weights().squaredNorm();
  Eigen::VectorXd gradient = 2 * l2 * crf.weights();
  for (std::size_t s = 0; s < inputs.size(); ++s) {
    objective -= path_log_probability(crf.scores(inputs[s]).view(), paths[s]);
    gradient += crf.expected_features(inputs[s]) - crf.features(inputs[s], paths[s]);
  }
  CHECK_THAT(summary.objective, WithinRel(objective, 1e-9));
  CHECK(gradient.norm() < 1e-5 * objective);
}

TEST_CASE("Paths and values that do not fit are refused", "[models]") {
  Crf crf = textbook_crf();
  CHECK_THROWS_WITH(crf.features("abc", {0, 1}), Says("2 labels"));
  CHECK_THROWS_AS(crf.features("abc", {0, 1, 2}), Error);
  CHECK_THROWS_WITH(crf.train({"a", "abc"}, {{0}, {0, 1}}), Says("sequence 1 has 3 positions"));
  crf.add_state([](auto&&...) { return std::nan(""); });
  CHECK_THROWS_WITH(crf.train({"a"}, {{0}}), Says("feature 9"));
}

}  // namespace
}  // namespace sepset::test
