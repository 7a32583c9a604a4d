#include "inference/chain_truth.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sepset/graph/support/random.hpp"
#include "sepset/inference/enumeration.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

using Row = std::vector<long double>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::size_t num_edges(const Chain& chain) { return std::max<std::size_t>(chain.length, 1) - 1; }

long double highest(const Row& terms) { return *std::ranges::max_element(terms); }

long double log_sum_exp(const Row& terms) {
  const long double peak = highest(terms);
  if (peak == forbidden) return peak;
  long double sum = 0;
  for (const long double term : terms) sum += std::exp(static_cast<double>(term - peak));
  return peak + std::log(sum);
}

// Row t covers the positions up to t, or from t on, with the state score of t.
std::vector<Row> messages(const Chain& chain, bool forward, long double (*sum)(const Row&)) {
  std::vector<Row> rows(chain.length, Row(chain.num_labels));
  Row terms(chain.num_labels);
  for (std::size_t step = 0; step < chain.length; ++step) {
    const std::size_t t = forward ? step : chain.length - 1 - step;
    for (Label j = 0; j < chain.num_labels; ++j) {
      rows[t][j] = chain.state(t, j);
      if (step == 0) continue;
      for (Label i = 0; i < chain.num_labels; ++i) {
        terms[i] = forward ? rows[t - 1][i] + chain.transition(t - 1, i, j)
                           : rows[t + 1][i] + chain.transition(t, j, i);
      }
      rows[t][j] += sum(terms);
    }
  }
  return rows;
}

void sum_pairs(Truth& truth, std::size_t labels) {
  truth.summed_pairs.resize(labels * labels);
  for (std::size_t k = 0; k < truth.pair_marginals.size(); ++k) {
    truth.summed_pairs[k % (labels * labels)] += truth.pair_marginals[k];
  }
}

// Asks the solver for `expected`, whose rows it must pad with zeros.
template <class Scalar>
double error_of(ChainSolver<Scalar>& solver, void (ChainSolver<Scalar>::*query)(std::span<Scalar>),
                const std::vector<double>& expected) {
  const std::size_t labels = solver.chain().num_labels;
  const std::size_t stride = solver.stride();
  std::vector<double> padded(expected.size() / labels * stride);
  for (std::size_t row = 0; row * labels < expected.size(); ++row) {
    std::copy_n(&expected[row * labels], labels, &padded[row * stride]);
  }
  std::vector<Scalar> found(padded.size(), not_a_number);
  (solver.*query)(found);
  return max_abs_difference(found, padded);
}

}  // namespace

TestChain random_chain(const Recipe& recipe) {
  Random random(recipe.seed);
  const std::size_t labels = recipe.num_labels;
  const auto rows = [&](std::size_t count, std::size_t padding) {
    std::vector<double> scores;
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t j = 0; j < labels; ++j) {
        const auto score = static_cast<float>(random.uniform(-recipe.scale, recipe.scale));
        scores.push_back(recipe.whole_numbers ? std::round(score) : score);
        if (random.uniform() < recipe.forbidden_share) scores.back() = forbidden;
      }
      scores.insert(scores.end(), padding, not_a_number);
    }
    return scores;
  };
  const std::size_t matrices =
      recipe.per_position ? std::max<std::size_t>(recipe.length, 1) - 1 : 1;
  TestChain chain{.length = recipe.length,
                  .num_labels = labels,
                  .states = rows(recipe.length, recipe.padding),
                  .transitions = rows(matrices * labels, recipe.padding),
                  .start = rows(recipe.start_and_end ? 1 : 0, 0),
                  .end = rows(recipe.start_and_end ? 1 : 0, 0),
                  .stride = recipe.padding == 0 ? 0 : labels + recipe.padding};
  chain.allowed.resize(recipe.allowed ? recipe.length * labels : 0);
  for (auto& flag : chain.allowed) flag = random.uniform() < 0.8 ? 1 : 0;
  return chain;
}

Recipe small_recipe(std::uint64_t seed) {
  Random random(seed);
  return {.length = random.below(6),
          .num_labels = 1 + random.below(4),
          .scale = std::array{1.0, 5.0, 40.0, 300.0, 1000.0}[random.below(5)],
          .forbidden_share = std::array{0.0, 0.1, 0.3}[random.below(3)],
          .whole_numbers = random.below(4) == 0,
          .per_position = random.below(2) == 0,
          .start_and_end = random.below(2) == 0,
          .allowed = random.below(3) == 0,
          .padding = std::array{0U, 0U, 1U, 13U}[random.below(4)],
          .seed = seed};
}

Truth by_enumeration(const Chain& chain) {
  const FactorGraph graph = to_factor_graph(chain);
  Truth truth{.log_partition = enumerate_log_partition(graph)};
  if (truth.log_partition == forbidden) return truth;
  truth.best_score = enumerate_map(graph).log_score;
  const auto factors = enumerate_marginals(graph).factors;
  for (std::size_t f = 0; f < factors.size(); ++f) {
    auto& flat = f < chain.length ? truth.marginals : truth.pair_marginals;
    flat.insert(flat.end(), factors[f].begin(), factors[f].end());
  }
  sum_pairs(truth, chain.num_labels);
  return truth;
}

Truth by_recursion(const Chain& chain) {
  const auto alpha = messages(chain, true, log_sum_exp);
  const auto beta = messages(chain, false, log_sum_exp);
  const long double log_z = log_sum_exp(alpha.back());
  Truth truth{.log_partition = static_cast<double>(log_z)};
  if (log_z == forbidden) return truth;
  truth.best_score = static_cast<double>(highest(messages(chain, true, highest).back()));
  const auto probability = [&](long double log) {
    return std::exp(static_cast<double>(log - log_z));
  };
  for (std::size_t t = 0; t < chain.length; ++t) {
    for (Label i = 0; i < chain.num_labels; ++i) {
      const double state = chain.state(t, i);
      truth.marginals.push_back(state == forbidden ? 0
                                                   : probability(alpha[t][i] + beta[t][i] - state));
      for (Label j = 0; j < chain.num_labels && t < num_edges(chain); ++j) {
        truth.pair_marginals.push_back(
            probability(alpha[t][i] + chain.transition(t, i, j) + beta[t + 1][j]));
      }
    }
  }
  sum_pairs(truth, chain.num_labels);
  return truth;
}

std::vector<ScoredPath> all_paths(const Chain& chain) {
  const FactorGraph graph = to_factor_graph(chain);
  const double log_z = enumerate_log_partition(graph);
  std::vector<ScoredPath> paths;
  Path path(chain.length);
  for (bool more = true; more;) {
    const double score = graph.log_score(path);
    if (score != forbidden) paths.push_back({path, score, std::exp(score - log_z)});
    std::size_t t = 0;
    while (t < path.size() && ++path[t] == chain.num_labels) path[t++] = 0;
    more = t < path.size();
  }
  std::ranges::stable_sort(paths, std::greater(), &ScoredPath::log_score);
  return paths;
}

template <class Scalar>
void check_solver(ChainSolver<Scalar>& solver, const TestChain& chain, const Truth& truth,
                  double scale) {
  using Solver = ChainSolver<Scalar>;
  solver.load(chain.as<Scalar>().view());
  Path path(chain.length);
  if (truth.log_partition == forbidden) {
    std::vector<Scalar> marginals(chain.length * solver.stride());
    CHECK(solver.log_partition() == forbidden);
    CHECK_THROWS_AS(solver.state_marginals(marginals), Impossible);
    CHECK_THROWS_AS(solver.viterbi(path), Impossible);
    return;
  }
  const double each = tolerance<Scalar>(scale);
  const double summed = each * static_cast<double>(chain.length);
  CHECK_THAT(solver.log_partition(), WithinAbs(truth.log_partition, summed));
  CHECK(error_of(solver, &Solver::state_marginals, truth.marginals) <= each);
  CHECK(error_of(solver, &Solver::pair_marginals, truth.pair_marginals) <= each);
  CHECK(error_of(solver, &Solver::summed_pair_marginals, truth.summed_pairs) <= summed);
  // The marginals may have sent the solver into log space, where it finds log Z anew.
  CHECK_THAT(solver.log_partition(), WithinAbs(truth.log_partition, summed));
  solver.viterbi(path);
  CHECK_THAT(chain.view().log_score(path), WithinAbs(truth.best_score, summed));
}

template void check_solver(ChainSolver<float>&, const TestChain&, const Truth&, double);
template void check_solver(ChainSolver<double>&, const TestChain&, const Truth&, double);

}  // namespace sepset::test
