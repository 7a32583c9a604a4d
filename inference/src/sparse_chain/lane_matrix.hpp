#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "sepset/graph/support/memory.hpp"

namespace sepset {

// A sparse matrix, arranged for vector instructions. Each vector of a product is a sum of terms:
// one vector of the input, with its lanes rearranged, times a vector of weights.
template <class T>
struct LaneMatrix {
  using Lane = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  struct Entry {
    std::uint32_t input;
    std::uint32_t output;
  };

  LaneMatrix() = default;
  // Every entry has the weight 1.
  LaneMatrix(std::span<const Entry> entries, std::size_t outputs, std::size_t lanes);

  std::vector<std::uint32_t> starts;   // The first term of each vector of outputs, and the total.
  std::vector<std::uint32_t> sources;  // Where each term's vector lies in the input.
  Buffer<Lane> picks;                  // [term][lane]: the lane of that vector which it takes.
  Buffer<T> weights;                   // [term][lane]; 0 where there is no entry.
  Buffer<T> log_weights;
  std::vector<std::uint32_t> slots;  // Where each entry stands among those.
};

}  // namespace sepset
