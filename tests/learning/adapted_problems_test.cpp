#include "sepset/learning/adapted_problems.hpp"

#include <numeric>

#include "chain_data.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/learning/fit.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// A third of the positions get a random set, and a third any label.
Labelling partly_hidden(Labelling labelling, Random& random) {
  Path all(labelling.num_labels);
  std::iota(all.begin(), all.end(), 0);
  for (const Label label : labelling.labels) {
    const std::size_t kind = random.below(3);
    Path set = all;
    std::erase_if(set, [&](Label j) { return kind == 1 && j != label && random.below(2) == 0; });
    labelling.set_of.push_back(kind == 0 ? Labelling::known
                                         : static_cast<std::uint32_t>(labelling.sets.size()));
    labelling.sets.add_row(set);
  }
  return labelling;
}

std::unique_ptr<Problem> problem_of(const ChainData& data) {
  return std::make_unique<ChainProblem>(data.features.compile(data.observations, ThreadPool(1)),
                                        data.observations.starts, data.labelling);
}

// Numbers that a float holds exactly, and 0 in the gaps.
Buffer<double> random_weights(const ChainData& data, Random& random) {
  Buffer<double> weights(data.problem.num_weights());
  for (double& weight : weights) weight = static_cast<double>(random.below(257)) / 128 - 1;
  return data.features.pack(data.features.unpack(weights));
}

// -log of the probability of the allowed paths, by a sum over all paths.
double enumerated_loss(const ChainData& data, const Labelling& labelling,
                       const ChainWeights& weights, const std::vector<double>& label_offsets) {
  double loss = 0;
  for (std::size_t s = 0; s < data.observations.num_sequences(); ++s) {
    const std::size_t first = data.observations.starts[s];
    Path path(data.observations.length(s));
    double all = 0;
    double allowed = 0;
    for (bool more = true; more; more = advance(path, labelling.num_labels)) {
      double sum = score(weights, data.observations, first, path);
      bool is_allowed = true;
      for (std::size_t t = 0; t < path.size(); ++t) {
        sum += label_offsets[path[t]];
        is_allowed = is_allowed && std::ranges::count(labelling.possible(first + t), path[t]) > 0;
      }
      all += std::exp(sum);
      allowed += is_allowed ? std::exp(sum) : 0;
    }
    loss -= labelling.importance_of(s) * std::log(allowed / all);
  }
  return loss;
}

TEST_CASE("Label sets and offsets match enumeration and finite differences", "[learning]") {
  const std::size_t labels = GENERATE(2U, 3U, 9U, 17U);
  const unsigned kind = GENERATE(range(0U, 8U));
  CAPTURE(labels, kind);
  const ChainData data({.max_length = labels <= 3 ? 5U : 2U,
                        .labels = labels,
                        .attributes = 12,
                        .edge_attributes = kind % 2 == 1 ? 3U : 0U,
                        .values = Values::real,
                        .importance = true,
                        .options = {UnseenWeights::all},
                        .seed = 10 * labels + kind});
  Random random(kind);
  const Labelling labelling = kind < 6 ? partly_hidden(data.labelling, random) : data.labelling;
  const Buffer<double> change = random_weights(data, random);
  Buffer<double> total = change;
  std::vector<double> label_offsets(labels);
  Offsets offsets;
  if (kind >= 2) {
    offsets.weights = random_weights(data, random);
    std::ranges::transform(change, offsets.weights, total.begin(), std::plus());
  }
  if (kind >= 4) {
    for (double& offset : label_offsets) offset = random.uniform(-2, 2);
    offsets.labels = label_offsets;
  }
  const auto problem = with_offsets(with_label_sets(problem_of(data), labelling), offsets);

  const ThreadPool pool(1);
  Objective<double> objective(*problem, {}, pool);
  Buffer<double> gradient(change.size(), 0);
  const double expected =
      enumerated_loss(data, labelling, data.features.unpack(total), label_offsets);
  CHECK_THAT(objective(change, gradient), WithinAbs(expected, 1e-8));
  const Buffer<float> floats(change.begin(), change.end());
  CHECK_THAT(Objective<float>(*problem, {}, pool)(floats), WithinAbs(expected, 1e-3));

  const Buffer<double> direction = random_weights(data, random);
  const auto value_at = [&](double step) {
    Buffer<double> moved = change;
    for (std::size_t k = 0; k < moved.size(); ++k) moved[k] += step * direction[k];
    return objective(moved);
  };
  CHECK_THAT(std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0),
             WithinAbs((value_at(1e-5) - value_at(-1e-5)) / 2e-5, 1e-5));
}

TEST_CASE("Dual ascent and L-BFGS agree on adapted problems", "[learning]") {
  const bool is_partial = GENERATE(false, true);
  const ChainData data({.sequences = 200, .attributes = 30});
  Random random(1);
  const auto problem = with_offsets(
      with_label_sets(problem_of(data),
                      is_partial ? partly_hidden(data.labelling, random) : data.labelling),
      {random_weights(data, random), {0, -1, 0.5}});
  const FitResult truth =
      fit(*problem, {.algorithm = Algorithm::lbfgs, .l2 = 1, .tolerance = 1e-8, .threads = 1});
  const FitResult dual = fit(*problem, {.algorithm = Algorithm::dual, .l2 = 1, .threads = 1});
  CHECK_THAT(dual.objective, WithinRel(truth.objective, 2e-5));
  // A loss that is not convex has no proof.
  CHECK(dual.gap.has_value() != is_partial);
  CHECK(truth.gap.has_value() != is_partial);
  CHECK(dual.objective - dual.gap.value_or(1) <= truth.objective);
}

}  // namespace
}  // namespace sepset::test
