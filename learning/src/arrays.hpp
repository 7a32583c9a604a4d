#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <type_traits>
#include <vector>

#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {

// A stretch of the weight vector, short enough for a dozen like it to stay in the L2 cache.
struct Chunk {
  std::size_t begin;
  std::size_t size;

  // That stretch of a vector, as an Eigen array.
  auto operator()(auto& vector) const {
    using Element = std::remove_reference_t<decltype(vector[0])>;
    using Array = Eigen::ArrayX<std::remove_const_t<Element>>;
    using Map = Eigen::Map<std::conditional_t<std::is_const_v<Element>, const Array, Array>>;
    return Map(vector.data() + begin, static_cast<Eigen::Index>(size));
  }
};

auto whole(auto& vector) { return Chunk{0, vector.size()}(vector); }

// Calls add(chunk, sum) for all chunks of [0, size) in parallel, and returns the total of the sums.
template <class Sum>
Sum sum_chunks(const ThreadPool& pool, std::size_t size, Sum zero, auto add) {
  constexpr std::size_t chunk_size = 2048;
  constexpr std::size_t fewest_for_threads = 16;
  const std::size_t chunks = (size + chunk_size - 1) / chunk_size;
  const auto sum_range = [&](std::size_t begin, std::size_t end) {
    Sum sum = zero;
    for (std::size_t at = begin * chunk_size; at < end * chunk_size; at += chunk_size) {
      add(Chunk{at, std::min(chunk_size, size - at)}, sum);
    }
    return sum;
  };
  if (chunks < fewest_for_threads) return sum_range(0, chunks);
  std::vector<Sum> sums(pool.size(), zero);
  pool.for_ranges(chunks,
                  [&](auto part, auto begin, auto end) { sums[part] = sum_range(begin, end); });
  for (const Sum& sum : sums) zero += sum;
  return zero;
}

void for_chunks(const ThreadPool& pool, std::size_t size, auto visit) {
  sum_chunks(pool, size, 0, [&](Chunk chunk, int& /*sum*/) { visit(chunk); });
}

// Moves each element toward 0 by `threshold`, and no further.
auto shrunk(const auto& array, auto threshold) {
  return array - array.max(-threshold).min(threshold);
}

}  // namespace sepset
