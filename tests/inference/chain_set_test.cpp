#include "sepset/inference/chain_set.hpp"

#include "sepset/graph/support/random.hpp"
#include "sepset/inference/chain_bp.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

struct Chains {
  std::size_t labels;
  std::vector<std::size_t> starts = {0};
  std::vector<double> start, transitions, states;

  [[nodiscard]] Chain one(std::size_t chain) const {
    const std::size_t length = starts[chain + 1] - starts[chain];
    return {length, labels, std::span(states).subspan(starts[chain] * labels, length * labels),
            transitions, start};
  }
  [[nodiscard]] ChainSetScores scores() const {
    return {start, transitions, [this](std::size_t /*part*/, const Tile& tile, double* out) {
              for (std::size_t row = 0; row < tile.rows; ++row) {
                for (std::size_t k = 0; k < labels * tile.lanes; ++k)
                  *out++ = states[tile.position(row, k % tile.lanes) * labels + k / tile.lanes];
              }
            }};
  }
};

// Seeds cover mild scores and ones that underflow; dense, sparse and left-to-right transitions;
// and forbidden states, which leave some chains without a path.
Chains random_chains(unsigned seed) {
  Random random(seed);
  Chains chains{.labels = std::array<std::size_t, 7>{1, 2, 3, 4, 8, 11, 13}[seed % 7]};
  const std::size_t labels = chains.labels;
  const double spread = std::array{1.0, 30.0, 1000.0}[seed % 3];
  const auto draw = [&](std::size_t count, double share_forbidden) {
    std::vector<double> scores(count);
    for (double& score : scores)
      score = random.uniform() < share_forbidden ? forbidden : random.uniform(-spread, spread);
    return scores;
  };
  for (const std::size_t length : {3, 0, 1, 513, 20, 2, 1600, 7, 514, 769, 1, 9, 33})
    chains.starts.push_back(chains.starts.back() + length);
  chains.start = draw(labels, 0.2);
  chains.transitions = draw(labels * labels, seed % 4 == 1 ? 0.4 : 0);
  for (std::size_t k = 0; seed % 4 == 2 && k < labels * labels; ++k) {
    if (k % labels < k / labels) chains.transitions[k] = forbidden;
  }
  chains.states = draw(chains.starts.back() * labels, seed % 5 == 0 ? 0.1 : 0);
  return chains;
}

TEST_CASE("A set of chains gets the answers of its chains taken alone") {
  const auto seed = GENERATE(range(0U, 42U));
  CAPTURE(seed);
  const Chains chains = random_chains(seed);
  const std::size_t labels = chains.labels;
  ChainSet set(chains.starts, labels, 1 + seed % 2);

  std::vector<std::vector<double>> seen(set.num_parts(), std::vector<double>(chains.states.size()));
  const ChainSetBeliefs beliefs =
      set.beliefs(chains.scores(), [&](std::size_t part, const Tile& tile, const double* numbers) {
        for (std::size_t row = 0; row < tile.rows; ++row) {
          for (std::size_t k = 0; k < labels * tile.lanes; ++k)
            seen[part][tile.position(row, k % tile.lanes) * labels + k / tile.lanes] += *numbers++;
        }
      });
  if (seen.size() == 2) std::ranges::transform(seen[0], seen[1], seen[0].begin(), std::plus());
  const ChainSetPaths paths = set.viterbi(chains.scores());

  ChainSetBeliefs expected{{}, std::vector<double>(labels), std::vector<double>(labels * labels)};
  std::vector<double> marginals(chains.states.size());
  std::vector<double> best_scores;
  std::vector<double> path_scores;
  for (std::size_t c = 0; c + 1 < chains.starts.size(); ++c) {
    const Chain chain = chains.one(c);
    expected.log_partitions.push_back(log_partition(chain));
    path_scores.push_back(
        chain.log_score(std::span(paths.labels).subspan(chains.starts[c], chain.length)));
    best_scores.push_back(expected.log_partitions[c] == forbidden ? forbidden
                                                                  : viterbi(chain).log_score);
    if (best_scores[c] == forbidden || chain.length == 0) continue;
    const ChainBpResult alone = chain_bp(chain);
    std::ranges::copy(alone.marginals, &marginals[chains.starts[c] * labels]);
    for (std::size_t j = 0; j < labels; ++j) expected.start_counts[j] += alone.marginals[j];
    std::ranges::transform(expected.transition_counts, alone.transition_counts,
                           expected.transition_counts.begin(), std::plus());
  }
  CHECK(max_abs_difference(beliefs.log_partitions, expected.log_partitions) < 1e-7);
  CHECK(max_abs_difference(set.log_partitions(chains.scores()), expected.log_partitions) < 1e-7);
  CHECK(max_abs_difference(seen[0], marginals) < 1e-8);
  CHECK(max_abs_difference(beliefs.start_counts, expected.start_counts) < 1e-8);
  CHECK(max_abs_difference(beliefs.transition_counts, expected.transition_counts) < 1e-6);
  CHECK(max_abs_difference(paths.log_scores, best_scores) < 1e-7);
  CHECK(max_abs_difference(path_scores, best_scores) < 1e-7);
}

TEST_CASE("A set of chains refuses bad scores, and can be cancelled") {
  Chains chains = random_chains(1);
  const std::stop_source stop;
  ChainSet set(chains.starts, chains.labels, 1, stop.get_token());
  chains.states[5] = std::nan("");
  CHECK_THROWS_WITH(set.log_partitions(chains.scores()), Says("NaN"));
  stop.request_stop();
  CHECK_THROWS_AS(set.viterbi(chains.scores()), Cancelled);
  CHECK_THROWS_WITH(ChainSet(std::vector<std::size_t>{0, 3, 2}, 2), Says("rise from 0"));
}

}  // namespace
}  // namespace sepset::test
