#include "sepset/inference/moves.hpp"

#include "fields.hpp"
#include "sepset/inference/allowed_assignment.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

// The least energy within one move, by trying every move in every way.
double best_after_a_move(const Grid& grid, const Assignment& labels, bool swaps) {
  const FactorGraph graph = to_factor_graph(grid);
  double best = unlimited;
  for (State alpha = 0; alpha < grid.num_labels(); ++alpha) {
    for (State beta = 0; beta < (swaps ? alpha : 1); ++beta) {
      for (unsigned bits = 0; bits < 1U << labels.size(); ++bits) {
        Assignment moved = labels;
        for (std::size_t p = 0; p < labels.size(); ++p) {
          if ((bits >> p & 1) == 0) continue;
          if (!swaps || labels[p] == beta) moved[p] = alpha;
          if (swaps && labels[p] == alpha) moved[p] = beta;
        }
        best = std::min(best, -graph.log_score(moved));
      }
    }
  }
  return best;
}

template <class Graph>
auto descend(bool swaps, const Graph& graph, const MoveOptions& options = {}) {
  return swaps ? swap_moves(graph, options) : expansion_moves(graph, options);
}

}  // namespace

TEST_CASE("Moves end where no move helps", "[cut]") {
  const bool swaps = GENERATE(false, true);
  const auto seed = GENERATE(range(0U, 60U));
  CAPTURE(swaps, seed);
  Random random(seed);
  const double scale = std::array{1.0, 1e-200, 3e9}[seed % 3];
  const GridShape shape = small_shape(random, 8);
  Field field(shape, 4, any_connectivity(random), random, 4 * scale, scale);
  if (seed % 2 == 0) {
    field.grid.compatibility =
        swaps ? Compatibility::truncated_quadratic(5) : Compatibility::truncated_linear(2);
  }
  if (seed % 5 == 0) field.grid.unary.pin(random.below(shape.pixels()), 2);

  const GridLabelling found = descend(swaps, field.grid);
  CHECK(found.converged);
  CHECK_THAT(found.energy, WithinRel(best_after_a_move(field.grid, found.labels, swaps), 1e-12));
  const MapResult general = descend(swaps, to_factor_graph(field.grid));
  CHECK(general.assignment == found.labels);
  CHECK_THAT(general.log_score, WithinRel(-found.energy, 1e-12));
}

TEST_CASE("Moves that are not submodular never raise the energy", "[cut]") {
  const bool swaps = GENERATE(false, true);
  std::size_t gains = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(swaps, seed);
    const auto [graph, evidence] = random_tangle(
        seed, {.factors = 14, .max_states = 4, .max_arity = 2, .zeros = seed % 3 * 0.1});
    const FactorGraph posterior = with_evidence(graph, evidence);
    const Assignment start =
        find_allowed_assignment(posterior, {.seed = seed}).value_or(Assignment());
    const MapResult found = descend(swaps, graph, {evidence, {}, 1, &start});
    CHECK_THAT(found.log_score, WithinAbs(posterior.log_score(found.assignment), 1e-12));
    CHECK(found.log_score >= posterior.log_score(start) - 1e-12);
    gains += found.log_score > posterior.log_score(start) + 1e-9 ? 1 : 0;
    CHECK(descend(swaps, graph, {evidence}).log_score > forbidden);
  }
  CHECK(gains > 120);
}

TEST_CASE("Expansion gives the same labels with any threads and memory", "[cut]") {
  Random random(3);
  Field field({200, 170}, 3, Connectivity::faces, random, 20, 10);
  for (double& cost : field.costs) cost = std::floor(cost);
  for (double& weight : field.weights) weight = std::floor(weight);
  const auto labels_with = [&](const Budget& budget) {
    return expansion_moves(field.grid, {.budget = budget, .max_iterations = 2}).labels;
  };
  // So little memory leaves no room to keep flows.
  CHECK(labels_with({.threads = 3}) == labels_with({.memory = 4'500'000, .threads = 1}));
}

TEST_CASE("Without smoothing, each pixel gets its cheapest label", "[cut][I8]") {
  const GridShape shape =
      GENERATE(GridShape{1, 1}, GridShape{1, 5}, GridShape{5, 1}, GridShape{3, 4});
  const std::size_t labels = GENERATE(1, 2, 5);
  Random random(labels);
  Field field(shape, labels, Connectivity::corners, random);
  field.grid.weight = 0;
  Assignment cheapest;
  for (auto row = field.costs.begin(); row != field.costs.end(); row += labels) {
    cheapest.push_back(std::min_element(row, row + labels) - row);
  }
  const Assignment zeros(shape.pixels());
  CHECK(expansion_moves(field.grid, {.start = &zeros}).labels == cheapest);
  CHECK(swap_moves(field.grid, {.start = &zeros}).labels == cheapest);
  if (labels <= 2) CHECK(minimum_cut(field.grid).labels == cheapest);
}

TEST_CASE("Moves check their input and keep to the time limit", "[cut]") {
  Random random(0);
  const Field field({3, 2}, 3, Connectivity::faces, random);
  Assignment start(6, 1);
  const GridLabelling hurried = swap_moves(field.grid, {.budget = {.seconds = 0}, .start = &start});
  CHECK(hurried.labels == start);
  CHECK_FALSE(hurried.converged);
  start[4] = 3;
  CHECK_THROWS_WITH(expansion_moves(field.grid, {.start = &start}), Says("variable 4 label 3"));
  start.pop_back();
  CHECK_THROWS_WITH(expansion_moves(field.grid, {.start = &start}), Says("5 labels for 6"));

  FactorGraph graph;
  for (int k = 0; k < 3; ++k) graph.add_variable(2);
  graph.add_factor({0, 1, 2}, std::vector(8, 0.0));
  CHECK_THROWS_WITH(expansion_moves(graph), Says("factor 0 has 3 variables"));
}

}  // namespace sepset::test
