#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace sepset {

// Part of a contraction tree, with its scopes as bit sets.
struct Rotor {
  static constexpr std::size_t most_words = 128;

  struct Node {
    std::array<std::uint32_t, 2> children;  // Those past the last node are leaves.
    bool always_sums;
    double products = 0;
    double entries = 0;
  };

  std::size_t words = 0;
  double largest_table = 0;
  std::vector<Node> nodes;
  std::vector<std::uint64_t> scopes;  // `words` for each node, then for each leaf.
  std::vector<double> powers;  // For each word, the joint states of 0 to 64 of its variables.
  std::array<double, 256>
      tolerances{};  // A rotation may multiply its cost by a random one of these.
  std::uint64_t random = 1;
  double cost = 0;
};

// In each sweep, offers every node a rotation ((a, b), c) -> ((a, c), b). Then sets the cost.
void rotate(Rotor& rotor, std::size_t sweeps);

}  // namespace sepset
