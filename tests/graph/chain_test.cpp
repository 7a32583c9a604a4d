#include "sepset/graph/chain.hpp"

#include <array>
#include <cmath>

#include "support/catch.hpp"

namespace sepset::test {
namespace {

FactorGraph graph_with(std::size_t num_variables,
                       const std::vector<std::vector<Variable>>& scopes) {
  FactorGraph graph;
  for (std::size_t v = 0; v < num_variables; ++v) graph.add_variable(2);
  for (const auto& scope : scopes) graph.add_factor(scope, std::vector(1U << scope.size(), 0.0));
  return graph;
}

}  // namespace

TEST_CASE("A path's score is the sum of its parts, in the chain and in its factor graph") {
  const double pad = std::nan("");
  const std::vector<double> states{1, 2, pad, 3, 4, pad, 5, 6, pad};
  const std::vector<double> transitions{10, 20, pad, 30, 40, pad, 100, 200, pad, 300, 400, pad};
  const std::array start{0.5, 0.25};
  const std::array end{1000.0, 2000.0};
  const std::array<std::uint8_t, 6> allowed{1, 1, 0, 1, 1, 1};
  Chain chain{3, 2, states, transitions, start, end, allowed, 3};
  const auto check_score = [&](const Path& path, double expected) {
    CHECK(chain.log_score(path) == expected);
    CHECK(to_factor_graph(chain).log_score(path) == expected);
  };
  check_score({0, 1, 0}, 0.5 + 1 + 20 + 4 + 300 + 5 + 1000);
  check_score({1, 1, 1}, 0.25 + 2 + 40 + 4 + 400 + 6 + 2000);
  check_score({1, 0, 1}, forbidden);

  chain.transitions = chain.transitions.first(6);
  check_score({0, 1, 0}, 0.5 + 1 + 20 + 4 + 30 + 5 + 1000);
}

TEST_CASE("A chain's arrays must fit together, and a path must fit the chain") {
  const std::vector<double> zeros(9);
  const std::array<std::uint8_t, 1> flag{};
  const auto some = [&](std::size_t count) { return std::span(zeros).first(count); };
  CHECK_THROWS_WITH(Chain().check_shape(), Says("at least one label"));
  CHECK_THROWS_WITH((Chain{3, 2, some(5), some(4)}.check_shape()), Says("6 state scores"));
  CHECK_THROWS_WITH((Chain{3, 2, some(6), some(9)}.check_shape()), Says("8 transition scores"));
  CHECK_THROWS_WITH((Chain{3, 2, some(6), some(4), some(3)}.check_shape()), Says("2 start"));
  CHECK_THROWS_WITH((Chain{3, 2, some(6), some(4), {}, some(3)}.check_shape()), Says("2 end"));
  CHECK_THROWS_WITH((Chain{3, 2, some(6), some(4), {}, {}, flag}.check_shape()), Says("6 flags"));
  CHECK_THROWS_WITH((Chain{.num_labels = 2, .stride = 1}.check_shape()), Says("stride of 1"));

  const Chain chain{3, 2, some(6), some(4)};
  CHECK_THROWS_WITH(chain.log_score(Path{0, 0}), Says("2 labels") && Says("3 positions"));
  CHECK_THROWS_WITH(chain.log_score(Path{0, 2, 0}), Says("no label 2"));
}

TEST_CASE("Paths are laid out as a chain, from one end to the other") {
  const auto embedding = as_chain(graph_with(5, {{3, 0}, {0, 1}, {1, 0}, {2}, {4, 3}}));
  CHECK(embedding.value_or(ChainEmbedding()).positions == std::vector<std::size_t>{1, 0, 4, 2, 3});
}

TEST_CASE("Branches, cycles, larger cliques and the empty graph are not chains") {
  CHECK_FALSE(as_chain(graph_with(4, {{0, 1}, {1, 2}, {1, 3}})));
  CHECK_FALSE(as_chain(graph_with(5, {{0, 1}, {2, 3}, {3, 4}, {4, 2}})));
  CHECK_FALSE(as_chain(graph_with(4, {{0, 1}, {1, 2}, {2, 3}, {3, 1}})));
  CHECK_FALSE(as_chain(graph_with(3, {{0, 1, 2}})));
  CHECK_FALSE(as_chain(FactorGraph()));
}

TEST_CASE("A chain comes back unchanged from its factor graph") {
  const ChainScores chain{3, 2, {1, 2, 3, forbidden, 5, 6}, {1, 2, 3, 4, 5, 6, forbidden, 8}};
  const auto back = as_chain(to_factor_graph(chain.view())).value_or(ChainEmbedding()).scores;
  CHECK(back.states == chain.states);
  CHECK(back.transitions == chain.transitions);
}

}  // namespace sepset::test
