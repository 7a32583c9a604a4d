// A CRF on graphs of any shape: which members of a club play chess, and which play go? A member's
// books give a hint, and friends tend to play the same game.

#include <iostream>
#include <utility>

#include "sepset/learning/graph/predictor.hpp"
#include "sepset/learning/graph/training.hpp"

int main() {
  using namespace sepset;
  enum : State { chess, go };
  enum : std::uint32_t { no_books, endgames, joseki };

  GraphSchema schema;
  const KindId game = schema.add_kind(2);
  const GroupId member = schema.add_group({.name = "member", .kinds = {game}, .num_features = 3});
  const GroupId friends =
      schema.add_group({.name = "friends", .kinds = {game, game}, .tying = Tying::potts});

  const auto add_club = [&](GraphExamples& clubs, ListView<std::uint32_t> books,
                            ListView<std::pair<Variable, Variable>> friendships) {
    clubs.add_graph();
    for (const std::uint32_t book : books) {
      clubs.add_factor(member, {clubs.add_variable(game)}, {{book, 1}});
    }
    for (const auto& [one, other] : friendships) clubs.add_factor(friends, {one, other});
  };

  GraphExamples known;
  add_club(known, {endgames, no_books, no_books, joseki, no_books},
           {{0, 1}, {1, 2}, {2, 0}, {3, 4}, {2, 3}});
  known.add_labels({chess, chess, chess, go, go});
  add_club(known, {joseki, no_books, no_books, endgames}, {{0, 1}, {1, 2}, {0, 2}});
  known.add_labels({go, hidden_state, go, chess});
  const GraphTrainingResult result = train_graph_crf(schema, known);

  GraphExamples unknown;
  add_club(unknown, {joseki, no_books, no_books, endgames}, {{0, 1}, {2, 3}});
  GraphPredictor predictor(result.weights, result.loss);
  std::cout << "friends agree by " << result.weights.weight(friends, GraphWeights::bias, {go, go})
            << "\np(member 1 plays go) = " << predictor.marginals(unknown, 0).variables[1][go]
            << "\ngames:";
  for (const State state : predictor.best(unknown, 0).assignment) {
    std::cout << (state == go ? " go" : " chess");
  }
  std::cout << '\n';
}
