// A CRF over feature functions written in C++: which die did a casino use for each roll?

#include <iostream>

#include "sepset/inference/chain_bp.hpp"
#include "sepset/models/sequence/function_crf.hpp"

int main() {
  using namespace sepset;
  using Rolls = std::vector<int>;
  constexpr Label loaded = 1;

  FunctionCrf<Rolls> crf(2);
  crf.add_state([](Label die, const Rolls& /*rolls*/, std::size_t /*t*/) { return die == loaded; });
  crf.add_state(
      [](Label die, const Rolls& rolls, std::size_t t) { return die == loaded && rolls[t] == 6; });
  crf.add_transition([](Label before, Label die, const Rolls& /*rolls*/, std::size_t /*t*/) {
    return before == die;
  });

  crf.train({{1, 6, 3, 2, 6, 6, 4, 6, 6}, {6, 6, 6, 5, 2, 1, 3}},
            {{0, 0, 0, 0, 1, 1, 1, 1, 1}, {1, 1, 1, 0, 0, 0, 0}});

  const ChainScores chain = crf.scores({2, 5, 1, 6, 6, 6, 6});
  std::cout << "weights: " << crf.weights().transpose() << "\ndice: ";
  for (const Label die : viterbi(chain.view()).assignment) std::cout << (die == loaded ? 'L' : 'F');
  std::cout << '\n';
}
