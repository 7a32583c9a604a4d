#pragma once

#include <bit>
#include <cstdint>

#include "dense/kernels.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset::dense {

// Numbers the vertices of a lattice as they appear, by open addressing. Vertices with equal keys
// are taken to be one. Among a million, the chance of that is 3e-8, and it only blurs two together.
class VertexTable {
 public:
  struct Entry {
    Key key;  // 0 in an empty place.
    std::uint32_t vertex;
    float mass;  // The sum of the weights of its pixels.
  };

  // insert() needs this first.
  void make_room(std::size_t more) {
    // A sparse table nearly always answers at the first place tried, so branches are predictable.
    const std::size_t wanted = size_ + more;
    if (wanted * (wanted < (1U << 14U) ? 8 : 2) <= entries_.size()) return;
    const Buffer<Entry> old = std::move(entries_);
    entries_.assign(std::bit_ceil(wanted * (wanted < (1U << 14U) ? 8 : 4)), Entry{});
    shift_ = 32 - std::countr_zero(entries_.size());
    for (const Entry& entry : old) {
      if (entry.key != Key{}) entries_[place_of(entry.key)] = entry;
    }
  }

  // The key's entry. A new one gets the number that `add` gives.
  Entry& insert(Key key, auto add) {
    Entry& entry = entries_[place_of(key)];
    if (entry.key != key) [[unlikely]] {
      entry = {key, add(), 0};
      ++size_;
    }
    return entry;
  }

  // Its key is 0 if there is no such vertex.
  [[nodiscard]] const Entry& find(Key key) const { return entries_[place_of(key)]; }
  void prefetch(Key key) const { __builtin_prefetch(&entries_[home_of(key)]); }

  [[nodiscard]] const Buffer<Entry>& entries() const { return entries_; }

 private:
  [[nodiscard]] std::size_t home_of(Key key) const { return (key.low ^ key.high) >> shift_; }

  [[nodiscard]] std::size_t place_of(Key key) const {
    std::size_t place = home_of(key);
    while (entries_[place].key != key && entries_[place].key != Key{}) [[unlikely]] {
      place = (place + 1) & (entries_.size() - 1);
    }
    return place;
  }

  Buffer<Entry> entries_;
  std::size_t size_ = 0;
  std::size_t shift_ = 0;
};

}  // namespace sepset::dense
