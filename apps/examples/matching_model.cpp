// A sixth log-linear model: a matching, in which n items take n roles and no role is taken twice.
// It learns which field of a date is the day, which the month and which the year.

#include <array>
#include <iostream>

#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/learning/attribute_features.hpp"
#include "sepset/learning/chain_scorer.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/learning/mapped_problem.hpp"

using namespace sepset;

namespace {

constexpr std::size_t roles = 3;

// The model: a row of scores for each item, and a factor on each pair that keeps their roles apart.
template <class T>
FactorGraph matching(std::span<const T> scores) {
  FactorGraph graph;
  std::vector<double> differ(roles * roles, 0);
  for (std::size_t role = 0; role < roles; ++role) differ[role * roles + role] = forbidden;
  for (Variable item = 0; item < roles; ++item) {
    const auto row = scores.subspan(item * padded(roles), roles);
    graph.add_factor({graph.add_variable(roles)}, std::vector<double>(row.begin(), row.end()));
    for (Variable other = 0; other < item; ++other) graph.add_factor({other, item}, differ);
  }
  return graph;
}

// The potentials that an assignment of roles selects.
std::vector<std::uint32_t> selected_by(std::span<const Label> assignment) {
  std::vector<std::uint32_t> selected(roles);
  for (std::size_t item = 0; item < roles; ++item)
    selected[item] = static_cast<std::uint32_t>(item * padded(roles) + assignment[item]);
  return selected;
}

// Inference, by any engine.
template <class T>
struct MatchingEvaluator : MappedEvaluator<T> {
  using MappedEvaluator<T>::MappedEvaluator;

  double marginals(std::size_t /*example*/, std::span<const T> scores, std::span<T> out) override {
    const MarginalsResult result = enumerate_marginals(matching(scores));
    std::ranges::fill(out, 0);
    for (std::size_t item = 0; item < roles && !out.empty(); ++item)
      std::ranges::copy(result.variables[item], &out[item * padded(roles)]);
    return result.log_partition;
  }
  void best(std::size_t /*example*/, std::span<const T> scores,
            std::vector<std::uint32_t>& selected) override {
    selected = selected_by(enumerate_map(matching(scores)).assignment);
  }
};

// The examples, as every optimiser sees them.
struct MatchingProblem : MappedProblem {
  MatchingProblem(FeatureMap map, std::span<const Label> labels)
      : MappedProblem(std::move(map), roles) {
    for (std::size_t at = 0; at < labels.size(); at += roles)
      add_example(selected_by(labels.subspan(at, roles)), 1);
  }
  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override {
    return std::make_unique<MatchingEvaluator<float>>(*this);
  }
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override {
    return std::make_unique<MatchingEvaluator<double>>(*this);
  }
};

// A field has two attributes: its place, and whether it is up to 12, up to 31 or more.
Observations observe(const std::vector<std::array<int, roles>>& dates) {
  Observations seen{.states = {.count = 2 * roles}};
  for (const auto& date : dates) {
    for (std::uint32_t place = 0; place < roles; ++place) {
      const std::uint32_t size = (date[place] > 12 ? 1 : 0) + (date[place] > 31 ? 1 : 0);
      seen.states.ids.insert(seen.states.ids.end(), {place, std::uint32_t{roles} + size});
      seen.states.starts.push_back(seen.states.ids.size());
    }
    seen.starts.push_back(seen.starts.back() + roles);
  }
  return seen;
}

}  // namespace

int main() {
  const Observations dates = observe({{25, 12, 1999}, {2004, 3, 17}, {7, 30, 1985}, {1, 4, 20}});
  const Labelling truth{roles, {0, 1, 2, 2, 1, 0, 1, 0, 2, 0, 1, 2}};  // Day, month, year.

  const AttributeFeatures features(dates, truth, {UnseenWeights::all, false, true});
  const MatchingProblem problem(
      features.compile(dates, ThreadPool(1), truth.previous_labels(dates.starts)), truth.labels);
  const ChainWeights weights = features.unpack(fit(problem).weights);

  ChainScorer scorer(weights);
  const FactorGraph graph = matching(scorer.score(observe({{2027, 1, 2}}), 0).states);
  std::cout << "2027 1 2 is ";
  for (const Label role : enumerate_map(graph).assignment) std::cout << "DMY"[role];
  std::cout << '\n';
}
