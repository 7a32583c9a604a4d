// A program that knows sepset only as an installed package.

#include <sepset/graph/support/thread_pool.hpp>
#include <sepset/inference/chain_bp.hpp>

int main() {
  const sepset::ChainScores chain{2, 2, {2, 0, 0, 3}, {0, 0, 0, 0}};
  std::vector<sepset::Path> paths(2);
  sepset::ThreadPool(2).for_each(
      paths.size(), [&](std::size_t i) { paths[i] = viterbi(chain.view()).assignment; });
  return paths == std::vector<sepset::Path>{{0, 1}, {0, 1}} ? 0 : 1;
}
