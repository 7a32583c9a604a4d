#include "sepset/graph/structure/markov_properties.hpp"

#include "sepset/graph/structure/chordality.hpp"

#include "small_graphs.hpp"
#include "support/catch.hpp"
#include "support/random_graphs.hpp"

namespace sepset::test {
namespace {

// Binary variables, with weight 1 on these states. Variable 0 is the highest bit.
FactorGraph uniform_on(std::size_t size, const std::vector<Mask>& states) {
  FactorGraph graph;
  for (std::size_t v = 0; v < size; ++v) graph.add_variable(2);
  std::vector<double> table(1U << size, forbidden);
  for (const Mask state : states) table[state] = 0;
  graph.add_factor(members((1U << size) - 1), table);
  return graph;
}

// The definition, in whole numbers.
bool counts_are_independent(std::size_t size, const std::vector<Mask>& states,
                            const Independence& statement) {
  const auto bits = [&](const Set& set) {
    Mask mask = 0;
    for (const Variable v : set) mask |= 1U << (size - 1 - v);
    return mask;
  };
  const Mask a = bits(statement.first);
  const Mask b = bits(statement.second);
  const Mask c = bits(statement.given);
  for (Mask x = 0; x < 1U << size; ++x) {
    const auto count = [&](Mask on) {
      return std::ranges::count_if(states, [&](Mask state) { return ((state ^ x) & on) == 0; });
    };
    if (count(a | b | c) * count(c) != count(a | c) * count(b | c)) return false;
  }
  return true;
}

Network square() { return Network(Topology{4, {{0, 1}, {1, 2}, {2, 3}, {0, 3}}}); }

TEST_CASE("With zeros, no Markov property implies the next", "[markov]") {
  SECTION("three copies of a coin are pairwise but not local") {
    const auto found = markov_violations(uniform_on(3, {0, 7}), Network(Topology{3, {{1, 2}}}));
    CHECK_FALSE(found.pairwise);
    CHECK(found.local.value_or(Independence()).second == Set{1, 2});
  }
  SECTION("four copies are local but not global") {
    const auto found =
        markov_violations(uniform_on(4, {0, 15}), Network(Topology{4, {{0, 1}, {2, 3}}}));
    CHECK_FALSE(found.local);
    CHECK(found.global.value_or(Independence()).second == Set{2, 3});
  }
  SECTION("Moussouris's square is global but does not factorise") {
    const FactorGraph joint =
        uniform_on(4, {0b0000, 0b1000, 0b1100, 0b1110, 0b0001, 0b0011, 0b0111, 0b1111});
    CHECK_FALSE(markov_violations(joint, square()).global);
    const Factorisation found = factorise(joint, square());
    CHECK_FALSE(found.factors);
    CHECK_FALSE(found.positive);
    CHECK(joint.log_score(found.witness) == forbidden);
  }
}

TEST_CASE("Markov properties match a trial of every statement", "[markov]") {
  const auto seed = GENERATE(range(0U, 300U));
  CAPTURE(seed);
  constexpr std::size_t size = 4;
  Random random(seed);
  const Network network(make_topology(
      {.shape = Shape::erdos_renyi, .size = size, .probability = 0.55, .seed = seed}));
  std::vector<Mask> states = members((1U << 16) - 1);
  random.shuffle(std::span(states));
  states.resize(1 + random.below(6));
  const FactorGraph joint = uniform_on(size, states);

  bool pairwise = true;
  bool local = true;
  bool global = true;
  for (std::size_t code = 0; code < 256; ++code) {
    const Independence statement = statement_of(code, size);
    if (!separates(network, statement)) continue;
    const bool holds = counts_are_independent(size, states, statement);
    REQUIRE(is_independent(joint, statement) == holds);
    if (holds) continue;
    const auto& [first, second, given] = statement;
    const bool one_and_rest = first.size() == 1 && second.size() + given.size() == size - 1;
    global = false;
    local = local && !one_and_rest;
    if (one_and_rest && second.size() == 1) pairwise = false;
  }
  const MarkovViolations found = markov_violations(joint, network);
  CHECK(found.pairwise.has_value() != pairwise);
  CHECK(found.local.has_value() != local);
  CHECK(found.global.has_value() != global);
  for (const auto& violation : {found.pairwise, found.local, found.global}) {
    if (!violation) continue;
    CHECK(separates(network, *violation));
    CHECK_FALSE(counts_are_independent(size, states, *violation));
  }
  // On a chordal graph the global property is enough, even with zeros.
  if (chordality(network).chordal()) CHECK(factorise(joint, network).factors.has_value() == global);
}

TEST_CASE("A product over cliques is found again, with zeros and extreme weights", "[markov]") {
  const auto seed = GENERATE(range(0U, 100U));
  CAPTURE(seed);
  const FactorGraph graph =
      random_tangle(
          seed, {.variables = 7, .zeros = seed % 3 * 0.1, .strength = seed % 2 == 0 ? 1.0 : 300.0})
          .graph;
  const Network network(graph);
  CHECK_FALSE(markov_violations(graph, network).global);
  const FactorGraph factors = factorise(graph, network).factors.value_or(FactorGraph());
  REQUIRE(factors.num_variables() == 7);

  std::vector<double> ratios;
  double total = 0;
  Assignment x(7);
  for (Variable v = 0; v < 7;) {
    const double score = factors.log_score(x);
    REQUIRE((score == forbidden) == (graph.log_score(x) == forbidden));
    if (score != forbidden) ratios.push_back(score - graph.log_score(x));
    total += std::exp(score);
    for (v = 0; v < 7 && ++x[v] == graph.num_states(v); ++v) x[v] = 0;
  }
  CHECK(std::ranges::max(ratios) - std::ranges::min(ratios) < 1e-7);
  CHECK_THAT(total, WithinAbs(1, 1e-7));
}

TEST_CASE("A missing edge breaks every property, however rare the states that show it",
          "[markov]") {
  FactorGraph graph = with_potentials(square().topology());
  graph.add_factor({0}, {0.0, -2000.0});
  graph.add_factor({0, 2}, {0.0, 0.0, 0.0, 0.01});
  const MarkovViolations found = markov_violations(graph, square());
  CHECK(found.pairwise.value_or(Independence()).given == Set{1, 3});
  CHECK(found.global);
  CHECK(factorise(graph, square()).positive);
  CHECK_FALSE(factorise(graph, square()).factors);
  CHECK(factorise(graph, square(), {.tolerance = 0.1}).factors);
}

TEST_CASE("Markov checks refuse what they cannot answer", "[markov]") {
  const FactorGraph large = generate_graph({});
  CHECK_THROWS_WITH(markov_violations(large, Network(large)), Says("joint states"));
  CHECK_THROWS_WITH(factorise(uniform_on(4, {}), square()), Says("weight 0"));
  CHECK_THROWS_WITH(factorise(uniform_on(3, {0}), square()), Says("4 variables"));
  CHECK_THROWS_WITH(factorise(uniform_on(4, {0}), square(), {.tolerance = -1}), Says("tolerance"));
  CHECK_THROWS_WITH(factorise(uniform_on(4, {0}), square(), {.budget = {.seconds = 0}}),
                    Says("time ran out"));
}

}  // namespace
}  // namespace sepset::test
