#pragma once

// Chains to test with, and the answers that an engine should give on them.

#include <cstdint>
#include <vector>

#include "sepset/graph/chain.hpp"
#include "sepset/inference/chain_solver.hpp"

namespace sepset::test {

template <class Scalar>
struct OwnedChain {
  std::size_t length = 0;
  std::size_t num_labels = 0;
  std::vector<Scalar> states;
  std::vector<Scalar> transitions;
  std::vector<Scalar> start;
  std::vector<Scalar> end;
  std::vector<std::uint8_t> allowed;
  std::size_t stride = 0;

  [[nodiscard]] BasicChain<Scalar> view() const {
    return {length, num_labels, states, transitions, start, end, allowed, stride};
  }
  template <class Other>
  [[nodiscard]] OwnedChain<Other> as() const {
    const auto convert = [](const auto& from) {
      return std::vector<Other>(from.begin(), from.end());
    };
    return {length,         num_labels,   convert(states), convert(transitions),
            convert(start), convert(end), allowed,         stride};
  }
};

using TestChain = OwnedChain<double>;

struct Recipe {
  std::size_t length = 5;
  std::size_t num_labels = 3;
  double scale = 2;            // Scores lie within plus or minus this.
  double forbidden_share = 0;  // Of the scores.
  bool whole_numbers = false;  // Which makes many paths tie.
  bool per_position = false;   // Transitions.
  bool start_and_end = false;
  bool allowed = false;
  std::size_t padding = 0;  // NaNs after each row.
  std::uint64_t seed = 0;
};

// Its scores are the same in float as in double.
[[nodiscard]] TestChain random_chain(const Recipe& recipe);
// A chain small enough to enumerate, with all its settings drawn from the seed.
[[nodiscard]] Recipe small_recipe(std::uint64_t seed);

struct Truth {
  double log_partition = 0;  // If it is -inf, the rest is left empty.
  double best_score = 0;
  std::vector<double> marginals;       // [t][j]
  std::vector<double> pair_marginals;  // [t][i][j]
  std::vector<double> summed_pairs;    // [i][j]
};

[[nodiscard]] Truth by_enumeration(const Chain& chain);
// Textbook forward-backward on logs in long double, for chains too large to enumerate.
[[nodiscard]] Truth by_recursion(const Chain& chain);
// The paths that are possible, best first.
[[nodiscard]] std::vector<ScoredPath> all_paths(const Chain& chain);

// How far rounding may move a probability, when scores lie within plus or minus `scale`.
template <class Scalar>
double tolerance(double scale) {
  return 32 * std::numeric_limits<Scalar>::epsilon() * (1 + scale);
}

// Loads the chain, and checks log Z, all marginals and the best path.
template <class Scalar>
void check_solver(ChainSolver<Scalar>& solver, const TestChain& chain, const Truth& truth,
                  double scale);

}  // namespace sepset::test
