// Factor graphs whose tables the engines recognise as structured.

#include "sepset/graph/grid/compatibility.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"
#include "sepset/inference/trws.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// A ring with a chord. With `nudge`, one entry of each table is off by that much, which hides its
// structure from the engines.
FactorGraph ring(const Compatibility& compatibility, std::size_t labels, double weight,
                 double nudge) {
  constexpr Variable size = 6;
  Random random(labels);
  FactorGraph graph;
  std::vector<double> scores(labels);
  for (Variable v = 0; v < size; ++v) {
    for (double& score : scores) score = random.uniform(-3, 3);
    graph.add_factor({graph.add_variable(labels)}, scores);
  }
  std::vector<double> costs = compatibility.costs(labels);
  costs[labels + 2] += nudge;
  const Compatibility nudged = Compatibility::matrix(labels, costs);
  const FactorGraph::Table shared = add_table(graph, nudged, labels, weight);
  for (Variable v = 0; v < size; ++v) graph.add_factor({v, (v + 1) % size}, shared);
  graph.add_factor({0, 3}, add_table(graph, nudged, labels, weight / 2));
  return graph;
}

TEST_CASE("Structured tables give what their full contraction gives", "[grid]") {
  const Compatibility compatibility =
      GENERATE(Compatibility::potts(), Compatibility::truncated_linear(2.5),
               Compatibility::truncated_linear(11), Compatibility::truncated_quadratic(7));
  const std::size_t labels = GENERATE(13U, 16U, 45U);
  const double weight = GENERATE(1.0, -1.0) / compatibility.truncation();
  CAPTURE(name_of(compatibility.kind()), labels, weight);
  const FactorGraph graph = ring(compatibility, labels, weight, 0);
  const FactorGraph plain = ring(compatibility, labels, weight, 1e-10);

  const LoopyBpResult truth = loopy_bp(plain);
  CHECK(max_abs_difference(loopy_bp(graph).variables.values(), truth.variables.values()) < 1e-7);
  CHECK_THAT(loopy_bp(graph, {.single_precision = true}).log_partition,
             WithinAbs(truth.log_partition, 1e-4));
  CHECK_THAT(mean_field(graph).log_partition, WithinAbs(mean_field(plain).log_partition, 1e-7));
  CHECK(max_product_bp(graph).assignment == max_product_bp(plain).assignment);
  const TrwsOptions briefly{.max_iterations = 2};
  CHECK_THAT(trws(graph, briefly).upper_bound.value_or(0),
             WithinAbs(trws(plain, briefly).upper_bound.value_or(1), 1e-7));

  // An entry that breaks the pattern must not be overlooked.
  const FactorGraph broken = ring(compatibility, labels, weight, -5 / weight);
  CHECK(loopy_bp(broken).log_partition > truth.log_partition + 1e-6);
}

}  // namespace
}  // namespace sepset::test
