#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/chain_bp.hpp"

namespace sepset {
namespace {

using Solver = ChainSolver<double>;
using MarginalsQuery = void (Solver::*)(std::span<double>);

Solver solver_for(const Chain& chain) {
  Solver solver;
  solver.load(chain);
  return solver;
}

std::size_t num_edges(const Chain& chain) { return std::max<std::size_t>(chain.length, 1) - 1; }

std::vector<double> unpadded(Solver& solver, MarginalsQuery query, std::size_t rows) {
  const std::size_t labels = solver.chain().num_labels;
  const std::size_t stride = solver.stride();
  require_memory(static_cast<double>(rows * stride) * sizeof(double), "the marginals");
  std::vector<double> values(rows * stride);
  (solver.*query)(values);
  for (std::size_t row = 1; row < rows && labels < stride; ++row) {
    std::copy_n(&values[row * stride], labels, &values[row * labels]);
  }
  values.resize(rows * labels);
  return values;
}

ChainBpResult marginals_of(const Chain& chain, bool with_pairs) {
  Solver solver = solver_for(chain);
  const std::size_t labels = chain.num_labels;
  ChainBpResult result;
  result.marginals = unpadded(solver, &Solver::state_marginals, chain.length);
  result.transition_counts = unpadded(solver, &Solver::summed_pair_marginals, labels);
  if (with_pairs) {
    result.pair_marginals = unpadded(solver, &Solver::pair_marginals, num_edges(chain) * labels);
  }
  result.log_partition = solver.log_partition();
  return result;
}

// Terms of probability 0 are left out, as 0 * -inf is NaN.
double expected_score(const ChainBpResult& beliefs, const Chain& scores) {
  const std::size_t labels = scores.num_labels;
  const auto& pairs =
      scores.shares_transitions() ? beliefs.transition_counts : beliefs.pair_marginals;
  double sum = 0;
  for (std::size_t k = 0; k < beliefs.marginals.size(); ++k) {
    if (beliefs.marginals[k] > 0)
      sum += beliefs.marginals[k] * scores.state(k / labels, k % labels);
  }
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    if (pairs[k] > 0)
      sum += pairs[k] * scores.transitions[k / labels * scores.row_size() + k % labels];
  }
  return sum;
}

}  // namespace

ChainBpResult chain_bp(const Chain& chain, const ChainBpOptions& options) {
  ChainBpResult result = marginals_of(chain, options.pair_marginals || !chain.shares_transitions());
  result.entropy = std::max(result.log_partition - expected_score(result, chain), 0.0);
  if (!options.pair_marginals) result.pair_marginals = {};
  return result;
}

double log_partition(const Chain& chain) { return solver_for(chain).log_partition(); }

double expectation(const Chain& chain, const Chain& feature) {
  feature.check_shape();
  if (feature.length != chain.length || feature.num_labels != chain.num_labels) {
    throw Error(fmt::format("the feature has {} positions and {} labels, but the chain {} and {}.",
                            feature.length, feature.num_labels, chain.length, chain.num_labels));
  }
  return expected_score(marginals_of(chain, !feature.shares_transitions()), feature);
}

MapResult viterbi(const Chain& chain) {
  Path path(chain.length);
  solver_for(chain).viterbi(path);
  const double log_score = chain.log_score(path);
  return {.assignment = std::move(path), .log_score = log_score};
}

std::vector<ScoredPath> best_paths(const Chain& chain, std::size_t count) {
  return solver_for(chain).best_paths(count);
}

// Viterbi with the marginals for scores, and nothing kept of the chain but what it forbids.
Path posterior_decode(const Chain& chain) {
  Solver solver = solver_for(chain);
  Chain gains = solver.chain();
  std::vector<double> states(gains.states.size());
  solver.state_marginals(states);
  for (std::size_t k = 0; k < states.size(); ++k) {
    if (gains.states[k] == forbidden) states[k] = forbidden;
  }
  std::vector<double> transitions(gains.transitions.size());
  std::ranges::transform(gains.transitions, transitions.begin(),
                         [](double score) { return score == forbidden ? forbidden : 0.0; });
  gains.states = states;
  gains.transitions = transitions;
  return viterbi(gains).assignment;
}

double path_log_probability(const Chain& chain, std::span<const Label> path) {
  const double log_z = log_partition(chain);
  if (log_z == forbidden) throw Impossible();
  return std::min(chain.log_score(path) - log_z, 0.0);
}

double span_probability(const Chain& chain, std::size_t first, std::span<const Label> labels) {
  return solver_for(chain).span_probability(first, labels);
}

std::vector<Path> sample_paths(const Chain& chain, std::size_t count, std::uint64_t seed) {
  Solver solver = solver_for(chain);
  Random random(seed);
  std::vector<double> probabilities(chain.num_labels);
  std::vector<Path> paths(count, Path(chain.length));
  for (Path& path : paths) {
    for (std::size_t t = 0; t < chain.length; ++t) {
      if (t == 0) {
        solver.label_probabilities(0, probabilities);
      } else {
        solver.successor_probabilities(t - 1, path[t - 1], probabilities);
      }
      path[t] = static_cast<Label>(random.choose(probabilities));
    }
  }
  return paths;
}

}  // namespace sepset
