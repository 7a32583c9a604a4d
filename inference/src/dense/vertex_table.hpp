#pragma once

#include <cstdint>

#include "dense/kernels.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset::dense {

// Numbers the vertices of a lattice as they appear, by open addressing. Vertices with equal keys
// are taken to be one. Among a million, the chance of that is 3e-8, and it only blurs two together.
class VertexTable {
 public:
  static constexpr std::uint32_t absent = 0xffff'ffff;

  // Of each number.
  [[nodiscard]] const Buffer<Key>& keys() const { return keys_; }

  // Gives `count` keys their numbers, adding those that are new.
  void number(const std::uint32_t* low, const std::uint32_t* high, std::size_t count,
              std::uint32_t* vertices);

  // Gives each of the other's vertices the next number, and returns for each the number that it
  // already had here, or `absent`.
  Buffer<std::uint32_t> append(const VertexTable& other);

  [[nodiscard]] std::uint32_t find(Key key) const { return entries_[place_of(key)].vertex; }
  void prefetch(Key key) const { __builtin_prefetch(&entries_[home_of(key)]); }

 private:
  struct Entry {
    Key key;
    std::uint32_t vertex;
  };

  void make_room(std::size_t more);
  [[nodiscard]] std::size_t home_of(Key key) const { return (key.low ^ key.high) >> shift_; }
  [[nodiscard]] std::size_t place_of(Key key) const {
    std::size_t place = home_of(key);
    while (entries_[place].key != key && entries_[place].vertex != absent) {
      place = (place + 1) & last_place_;
    }
    return place;
  }

  Buffer<Entry> entries_;
  Buffer<Key> keys_;
  Buffer<std::uint32_t> unsettled_;
  std::size_t last_place_ = 0;
  std::size_t shift_ = 0;
};

inline constexpr std::size_t lookahead = 16;  // Keys, for prefetching.

}  // namespace sepset::dense
