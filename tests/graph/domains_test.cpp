#include "sepset/graph/domains.hpp"

#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

// Drops unsupported states, entry by entry, until nothing changes.
std::vector<std::vector<bool>> open_by_hand(const FactorGraph& graph) {
  std::vector<std::vector<bool>> open(graph.num_variables());
  for (Variable v = 0; v < open.size(); ++v) open[v].assign(graph.num_states(v), true);
  for (auto before = decltype(open)(); before != open;) {
    before = open;
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      const auto [scope, table] = graph.factor(f);
      auto supported = open;
      for (const Variable v : scope) supported[v].assign(open[v].size(), false);
      for (std::size_t entry = 0; entry < table.size(); ++entry) {
        Assignment states(scope.size());
        bool allowed = table[entry] != forbidden;
        for (std::size_t i = scope.size(), rest = entry; i-- > 0; rest /= open[scope[i]].size()) {
          states[i] = static_cast<State>(rest % open[scope[i]].size());
          allowed = allowed && open[scope[i]][states[i]];
        }
        for (std::size_t i = 0; allowed && i < scope.size(); ++i) {
          supported[scope[i]][states[i]] = true;
        }
      }
      open = supported;
    }
  }
  return open;
}

}  // namespace

TEST_CASE("Domains keep exactly the supported states, and undo restores them", "[graph]") {
  const auto seed = GENERATE(range(0U, 60U));
  CAPTURE(seed);
  const auto [graph, evidence] = random_tangle(seed, {.max_states = 4, .zeros = 0.5});
  const auto expected = open_by_hand(with_evidence(graph, evidence));
  Domains domains(graph, evidence);
  const std::size_t removals = domains.trail().size();
  for (Variable v = 0; v < graph.num_variables(); ++v) domains.remove(v, 0);
  domains.undo(removals);
  REQUIRE(domains.consistent());
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    for (State s = 0; s < graph.num_states(v); ++s) REQUIRE(domains.allows(v, s) == expected[v][s]);
  }
}

TEST_CASE("Evidence that a factor forbids is a conflict", "[graph]") {
  FactorGraph graph;
  graph.add_factor({graph.add_variable(2), graph.add_variable(2)}, {0, forbidden, forbidden, 0});
  const Domains domains(graph, {.observations = {{0, 0}, {1, 1}}});
  CHECK_FALSE(domains.consistent());
  CHECK(domains.conflict() == 0);
}

}  // namespace sepset::test
