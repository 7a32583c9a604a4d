#include "inference/chain_truth.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/chain_bp.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

template <class T>
std::vector<double> without_padding(const std::vector<T>& rows, std::size_t labels) {
  std::vector<double> values;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (k % padded(labels) < labels) values.push_back(rows[k]);
  }
  return values;
}

template <class T>
void check_batch(const TestChain& chains, const std::vector<std::size_t>& starts,
                 const ChainBpResult& expected, double margin) {
  const std::size_t labels = chains.num_labels;
  const OwnedChain<T> converted = chains.as<T>();
  std::vector<T> states(chains.length * padded(labels));
  std::vector<T> pairs(labels * padded(labels));
  ChainSolver<T> solver;
  const auto near_log_z = WithinAbs(expected.log_partition, margin * 100);
  CHECK_THAT(solver.solve_batch(converted.view(), starts, {}, {}), near_log_z);
  CHECK_THAT(solver.solve_batch(converted.view(), starts, states, pairs), near_log_z);
  CHECK(max_abs_difference(without_padding(states, labels), expected.marginals) < margin);
  CHECK(max_abs_difference(without_padding(pairs, labels), expected.transition_counts) < margin);
}

// Scores of 1000 make scaled probabilities underflow.
TEST_CASE("A batch gives the answers of its chains, solved one by one") {
  const std::size_t labels = GENERATE(1U, 5U, 16U, 33U, 70U);
  const std::size_t count = GENERATE(1U, 2U, 7U, 40U);
  const double scale = GENERATE(3.0, 1000.0);
  CAPTURE(labels, count, scale);
  Random random(labels + count);
  std::vector<std::size_t> starts = {0};
  while (starts.size() <= count) starts.push_back(starts.back() + 1 + random.below(8));
  const TestChain chains =
      random_chain({.length = starts.back(), .num_labels = labels, .scale = scale, .seed = count});

  ChainBpResult expected{.transition_counts = std::vector<double>(labels * labels)};
  for (std::size_t c = 0; c < count; ++c) {
    const std::size_t length = starts[c + 1] - starts[c];
    const auto states = std::span(chains.states).subspan(starts[c] * labels, length * labels);
    const ChainBpResult one = chain_bp(Chain{length, labels, states, chains.transitions});
    expected.log_partition += one.log_partition;
    expected.marginals.insert(expected.marginals.end(), one.marginals.begin(), one.marginals.end());
    std::ranges::transform(expected.transition_counts, one.transition_counts,
                           expected.transition_counts.begin(), std::plus());
  }
  check_batch<double>(chains, starts, expected, 1e-11 * scale);
  check_batch<float>(chains, starts, expected, 3e-6 * scale);
}

TEST_CASE("A batch with an empty chain is refused") {
  const TestChain chains = random_chain({.length = 4});
  const std::vector<std::size_t> starts = {0, 2, 2, 4};
  CHECK_THROWS_WITH(ChainSolver<double>().solve_batch(chains.view(), starts, {}, {}),
                    Says("starts that rise"));
}

}  // namespace
}  // namespace sepset::test
