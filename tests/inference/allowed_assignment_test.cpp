#include "sepset/inference/allowed_assignment.hpp"

#include "sepset/graph/files/graph_file.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/enumeration.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

// No two variables may be equal.
FactorGraph pigeonholes(std::size_t pigeons, std::size_t holes) {
  std::vector<double> table(holes * holes);
  for (std::size_t k = 0; k < holes; ++k) table[k * holes + k] = forbidden;
  FactorGraph graph;
  for (Variable v = 0; v < pigeons; ++v) {
    graph.add_variable(holes);
    for (Variable u = 0; u < v; ++u) graph.add_factor({u, v}, table);
  }
  return graph;
}

}  // namespace

TEST_CASE("The search finds an allowed assignment just when there is one") {
  const auto seed = GENERATE(range(0U, 80U));
  CAPTURE(seed);
  auto [graph, evidence] = random_tangle(seed, {.factors = 14, .zeros = 0.3});
  Random random(seed + 1000);
  const auto v = static_cast<Variable>(random.below(graph.num_variables()));
  evidence.observations.push_back({v, static_cast<State>(random.below(graph.num_states(v)))});
  const FactorGraph posterior = with_evidence(graph, evidence);
  const AllowedAssignmentOptions options{.evidence = evidence, .seed = seed};
  if (enumerate_log_partition(posterior) == forbidden) {
    CHECK_THROWS_AS(find_allowed_assignment(graph, options), Impossible);
    return;
  }
  const Assignment found = find_allowed_assignment(graph, options).value_or(Assignment());
  CHECK(posterior.log_score(found) > forbidden);
  CHECK(find_allowed_assignment(graph, options) == found);
  CHECK(find_allowed_assignment(graph, {.evidence = evidence, .preferred = &found}) == found);
}

TEST_CASE("The search proves across restarts, and stops at its limits") {
  CHECK(find_allowed_assignment(pigeonholes(7, 7)));
  CHECK_THROWS_AS(find_allowed_assignment(pigeonholes(7, 6)), Impossible);

  const FactorGraph hard = pigeonholes(15, 14);
  CHECK_FALSE(find_allowed_assignment(hard, {.budget = {.seconds = 0}}));
  CHECK_FALSE(find_allowed_assignment(hard, {.max_dead_ends = 200}));
  std::stop_source source;
  source.request_stop();
  CHECK_THROWS_AS(find_allowed_assignment(hard, {.budget = {.stop = source.get_token()}}),
                  Cancelled);

  const Assignment wrong(15, 14);
  CHECK_THROWS_WITH(find_allowed_assignment(hard, {.preferred = &wrong}), Says("state 14"));
}

TEST_CASE("The search solves the published models with many zeros") {
  const std::string name = GENERATE("2bitcomp_5.cnf", "log-1.cnf", "linkage_13", "Pedigree_11");
  const auto path = data_path("graphs/uai/" + name + ".uai");
  if (!path) return;
  const FactorGraph graph = read_graph(*path).graph;
  CHECK(graph.log_score(find_allowed_assignment(graph).value_or(Assignment())) > forbidden);
}

}  // namespace sepset::test
