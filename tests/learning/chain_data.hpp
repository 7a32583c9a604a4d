#pragma once

#include <cstdint>

#include "sepset/learning/attribute_features.hpp"

namespace sepset::test {

enum class Values { ones, real, badly_scaled };

// What random labelled sequences should look like.
struct Recipe {
  std::size_t sequences = 10;
  std::size_t max_length = 8;
  std::size_t labels = 3;
  std::size_t attributes = 100;
  std::size_t per_token = 3;  // Drawn so that some attributes are common and most are rare.
  std::size_t repeats = 1;    // How often a token lists each of them.
  bool dense = false;         // Every token has every attribute instead.
  std::size_t edge_attributes = 0;
  Values values = Values::ones;
  bool importance = false;
  AttributeFeatureOptions options;
  std::uint64_t seed = 0;
};

// Of a path from position `first` on, weight by weight.
[[nodiscard]] double score(const ChainWeights& weights, const Observations& observations,
                           std::size_t first, std::span<const Label> path);
// Steps to the next path. False after the last.
bool advance(Path& path, std::size_t labels);

// Sequences whose labels follow their attributes and each other, with noise.
struct ChainData {
  explicit ChainData(const Recipe& recipe);

  // The loss, by a sum over every path that shares no code with the library.
  [[nodiscard]] double enumerated_loss(const ChainWeights& weights) const;

  Observations observations;
  Labelling labelling;
  AttributeFeatures features;
  ChainProblem problem;
};

}  // namespace sepset::test
