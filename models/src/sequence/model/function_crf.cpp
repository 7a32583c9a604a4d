#include "sepset/models/sequence/function_crf.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/chain_bp.hpp"
#include "sepset/learning/chain_problem.hpp"
#include "sepset/models/sequence/corpus.hpp"

namespace sepset {
namespace {

using Term = FeatureValues::Term;

// Where a term falls among the states or, if it has a previous label, the transitions.
std::size_t index_of(const Term& term, std::size_t labels, std::size_t stride) {
  const std::size_t row =
      term.previous ? (term.position - 1) * labels + *term.previous : term.position;
  return row * stride + term.label;
}

bool holds_on(const Term& term, std::span<const Label> path) {
  return path[term.position] == term.label &&
         (!term.previous || path[term.position - 1] == *term.previous);
}

// The curvature hints receive the sums of squares, to be combined with `counts` at the end.
void append_example(const FeatureValues& input, FeatureMap& map, std::vector<float>& counts) {
  const std::size_t rows = input.length + (input.length - 1) * input.num_labels;
  map.row_sizes.resize(map.row_sizes.size() + rows, 0);
  for (const Term& term : input.terms) {
    if (!(std::abs(term.value) <= NamedAttributes::max_value)) {
      throw Error(fmt::format("feature {} has the value {}, which is not within +-{:.0e}.",
                              term.feature, term.value, NamedAttributes::max_value));
    }
    const std::size_t potential = (term.previous ? input.length * map.stride : 0) +
                                  index_of(term, input.num_labels, map.stride);
    map.entries.push_back(
        {static_cast<std::uint32_t>(potential), static_cast<std::uint32_t>(term.feature)});
    map.entry_values.push_back(static_cast<float>(term.value));
    map.curvature_hints[term.feature] += static_cast<float>(term.value * term.value);
    ++counts[term.feature];
  }
  map.starts.push_back({map.row_sizes.size(), 0, map.entries.size()});
}

}  // namespace

ChainScores FeatureValues::scores(const Eigen::VectorXd& weights) const {
  const std::size_t edges = std::max<std::size_t>(length, 1) - 1;
  ChainScores chain{length, num_labels, std::vector<double>(length * num_labels),
                    std::vector<double>(edges * num_labels * num_labels)};
  for (const Term& term : terms) {
    auto& scores = term.previous ? chain.transitions : chain.states;
    scores[index_of(term, num_labels, num_labels)] +=
        weights[static_cast<Eigen::Index>(term.feature)] * term.value;
  }
  return chain;
}

Eigen::VectorXd FeatureValues::totals(std::span<const Label> path) const {
  if (path.size() != length) {
    throw Error(fmt::format("the path has {} labels, but the input has {} positions.", path.size(),
                            length));
  }
  Chain{length, num_labels}.check_labels(0, path);
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(static_cast<Eigen::Index>(num_features));
  for (const Term& term : terms) {
    if (holds_on(term, path)) sums[static_cast<Eigen::Index>(term.feature)] += term.value;
  }
  return sums;
}

Eigen::VectorXd FeatureValues::expected_totals(const Eigen::VectorXd& weights) const {
  const ChainBpResult beliefs = chain_bp(scores(weights).view(), {.pair_marginals = true});
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(weights.size());
  for (const Term& term : terms) {
    const auto& marginals = term.previous ? beliefs.pair_marginals : beliefs.marginals;
    sums[static_cast<Eigen::Index>(term.feature)] +=
        marginals[index_of(term, num_labels, num_labels)] * term.value;
  }
  return sums;
}

FitResult fit(std::span<const FeatureValues> inputs, std::span<const Path> paths,
              const FitOptions& options) {
  if (inputs.empty() || inputs.size() != paths.size()) {
    throw Error(fmt::format("there are {} inputs and {} paths; training needs one path for each.",
                            inputs.size(), paths.size()));
  }
  Labelling labelling{inputs[0].num_labels};
  FeatureMap map{.stride = padded(labelling.num_labels),
                 .num_weights = padded(inputs[0].num_features)};
  map.bands = {{map.num_weights, static_cast<double>(inputs.size())}};
  map.curvature_hints.assign(map.num_weights, 0);
  std::vector<float> counts(map.num_weights);
  std::vector<std::size_t> starts = {0};
  for (std::size_t s = 0; s < inputs.size(); ++s) {
    if (paths[s].size() != inputs[s].length) {
      throw Error(fmt::format("sequence {} has {} positions and {} labels.", s, inputs[s].length,
                              paths[s].size()));
    }
    if (paths[s].empty()) continue;
    append_example(inputs[s], map, counts);
    labelling.labels.insert(labelling.labels.end(), paths[s].begin(), paths[s].end());
    starts.push_back(labelling.labels.size());
  }
  std::ranges::transform(counts, map.curvature_hints, map.curvature_hints.begin(), curvature_hint);
  return fit(ChainProblem(std::move(map), std::move(starts), labelling), options);
}

std::vector<Eigen::MatrixXd> transfer_matrices(const Chain& chain) {
  chain.check_shape();
  if (chain.length == 0) return {};
  const auto labels = static_cast<Eigen::Index>(chain.num_labels);
  std::vector<Eigen::MatrixXd> matrices;
  for (std::size_t t = 0; t < chain.length; ++t) {
    const auto entry = [&](Eigen::Index i, Eigen::Index j) {
      const auto label = static_cast<Label>(j);
      return std::exp(chain.state(t, label) +
                      (t == 0 ? 0 : chain.transition(t - 1, static_cast<Label>(i), label)));
    };
    matrices.emplace_back(Eigen::MatrixXd::NullaryExpr(t == 0 ? 1 : labels, labels, entry));
  }
  matrices.emplace_back(Eigen::MatrixXd::Ones(labels, 1));
  return matrices;
}

}  // namespace sepset
