#include "dense/vertex_table.hpp"

#include <fmt/core.h>

#include <bit>

#include "sepset/graph/support/error.hpp"

namespace sepset::dense {
namespace {

constexpr std::size_t max_vertices = std::size_t{1} << 29;

}  // namespace

void VertexTable::make_room(std::size_t more) {
  const std::size_t wanted = keys_.size() + more;
  if (2 * wanted <= entries_.size()) return;
  if (wanted > max_vertices) {
    throw Error(
        fmt::format("a kernel's lattice has over {} vertices. Widen the kernel.", max_vertices));
  }
  // Small tables grow by leaps, as it costs them little.
  const std::size_t size = std::bit_ceil(wanted * (wanted < (1U << 16U) ? 4 : 2));
  require_memory(2.0 * sizeof(Entry) * size, fmt::format("a lattice of {} vertices", wanted));
  const Buffer<Entry> old = std::move(entries_);
  entries_.assign(size, Entry{{}, absent});
  last_place_ = size - 1;
  shift_ = 32 - std::countr_zero(size);
  for (const Entry& entry : old) {
    if (entry.vertex != absent) entries_[place_of(entry.key)] = entry;
  }
}

void VertexTable::number(const std::uint32_t* low, const std::uint32_t* high, std::size_t count,
                         std::uint32_t* vertices) {
  make_room(count);
  sepset::make_room(unsettled_, count);

  // Most keys are at home. Without a branch to mispredict, their cache misses overlap.
  std::uint32_t* last = unsettled_.data();
  for (std::uint32_t k = 0; k < count; ++k) {
    const Key key{low[k], high[k]};
    const Entry& entry = entries_[home_of(key)];
    vertices[k] = entry.vertex;
    *last = k;
    last += entry.key == key ? 0 : 1;
  }
  for (const std::uint32_t* k = unsettled_.data(); k < last; ++k) {
    const Key key{low[*k], high[*k]};
    Entry& entry = entries_[place_of(key)];
    if (entry.vertex == absent) {
      entry = {key, static_cast<std::uint32_t>(keys_.size())};
      keys_.push_back(key);
    }
    vertices[*k] = entry.vertex;
  }
}

Buffer<std::uint32_t> VertexTable::append(const VertexTable& other) {
  const Buffer<Key>& added = other.keys_;
  make_room(added.size());
  Buffer<std::uint32_t> originals(added.size());
  for (std::size_t k = 0; k < added.size(); ++k) {
    if (k + lookahead < added.size()) prefetch(added[k + lookahead]);
    Entry& entry = entries_[place_of(added[k])];
    originals[k] = entry.vertex;
    if (entry.vertex == absent) entry = {added[k], static_cast<std::uint32_t>(keys_.size())};
    keys_.push_back(added[k]);
  }
  return originals;
}

}  // namespace sepset::dense
