#include <fmt/format.h>

#include "sepset/models/sequence/corpus.hpp"

namespace sepset {
namespace {

std::string describe_cycle(std::span<const std::uint32_t> heads, std::size_t first) {
  constexpr std::size_t most_shown = 12;
  if (heads[first] == first + 1) return fmt::format("word {} is its own head.", first + 1);
  std::vector<std::size_t> ids = {first + 1};
  while (ids.size() < most_shown && heads[ids.back() - 1] != ids[0])
    ids.push_back(heads[ids.back() - 1]);
  return fmt::format("the heads form a cycle, {} -> {}{}.", fmt::join(ids, " -> "),
                     heads[ids.back() - 1] == ids[0] ? "" : "... -> ", ids[0]);
}

}  // namespace

std::optional<TreeFault> find_tree_fault(std::span<const std::uint32_t> heads) {
  for (std::size_t t = 0; t < heads.size(); ++t) {
    if (heads[t] <= heads.size()) continue;
    return TreeFault{t, fmt::format("the head of word {} is {}, but the last word is {}.", t + 1,
                                    heads[t], heads.size())};
  }
  // Each walk goes up until it meets the root or an earlier walk. If it meets itself, it has
  // looped.
  std::vector<std::size_t> walk_of(heads.size() + 1, 0);
  for (std::size_t walk = 1; walk <= heads.size(); ++walk) {
    std::size_t word = walk;
    for (; word != 0 && walk_of[word] == 0; word = heads[word - 1]) walk_of[word] = walk;
    if (walk_of[word] == walk) return TreeFault{word - 1, describe_cycle(heads, word - 1)};
  }
  return std::nullopt;
}

}  // namespace sepset
