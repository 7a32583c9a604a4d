#include "sepset/graph/support/string_table.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

constexpr std::size_t max_strings = std::size_t{1} << 30;

std::uint64_t hash_of(std::string_view string) { return XXH3_64bits(string.data(), string.size()); }

}  // namespace

StringTable::StringTable(Buffer<char> text, Buffer<std::uint32_t> starts)
    : text_(std::move(text)), starts_(std::move(starts)) {
  if (starts_.empty() || size() > max_strings || starts_.back() != text_.size() ||
      !std::ranges::is_sorted(starts_)) {
    throw Error("a string table's offsets do not fit its text.");
  }
  rebuild_slots(size());
}

std::uint32_t StringTable::id_mask() const { return static_cast<std::uint32_t>(slots_.size() - 1); }

std::uint32_t StringTable::check_bits(std::uint64_t hash) const {
  return static_cast<std::uint32_t>(hash >> 32) & ~id_mask();
}

// The slot that holds the string, or the free one where it belongs.
inline std::size_t StringTable::locate(std::string_view string, std::uint64_t hash) const {
  const std::uint32_t mask = id_mask();
  const std::uint32_t check = check_bits(hash);
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const std::uint32_t slot = slots_[at];
    if (slot == 0 || ((slot & ~mask) == check && (*this)[(slot & mask) - 1] == string)) return at;
  }
}

StringTable::Id StringTable::find(std::string_view string) const {
  if (slots_.empty()) return missing;
  return (slots_[locate(string, hash_of(string))] & id_mask()) - 1;  // A free slot gives `missing`.
}

StringTable::Id StringTable::intern(std::string_view string) {
  if (slots_.empty()) {  // Room for a sentence's words at once.
    text_.reserve(256);
    starts_.reserve(33);
  }
  if (2 * size() >= slots_.size()) rebuild_slots(2 * size());
  const std::uint64_t hash = hash_of(string);
  std::uint32_t& slot = slots_[locate(string, hash)];
  if (slot == 0) {
    const std::size_t start = text_.size();
    if (size() + 1 >= max_strings || start + string.size() > missing) {
      throw Error("too many distinct strings: one table holds a billion, or 4 GB of text.");
    }
    Buffer<char> outgrown;  // Kept until `string`, which may lie in it, has been copied.
    if (start + string.size() > text_.capacity()) {
      outgrown.swap(text_);
      text_.resize(2 * start + string.size());
      std::ranges::copy(outgrown, text_.data());
    }
    text_.resize(start + string.size());
    std::ranges::copy(string, text_.data() + start);
    starts_.push_back(static_cast<std::uint32_t>(text_.size()));
    slot = check_bits(hash) | static_cast<std::uint32_t>(size());
  }
  return (slot & id_mask()) - 1;
}

void StringTable::prefetch(std::span<const std::string_view> strings) const {
  if (slots_.empty()) return;
  std::array<std::uint64_t, 64> storage{};
  const auto places = std::span(storage).first(std::min(strings.size(), storage.size()));
  for (std::size_t k = 0; k < places.size(); ++k) {
    places[k] = hash_of(strings[k]);
    __builtin_prefetch(&slots_[places[k] & id_mask()]);
  }
  for (std::uint64_t& place : places) {
    // The string is most often in its first slot, or else in the next.
    const std::uint32_t first = slots_[place & id_mask()];
    const std::uint32_t second = slots_[(place + 1) & id_mask()];
    const std::uint32_t slot = (first & ~id_mask()) == check_bits(place) ? first : second;
    place = std::max(slot & id_mask(), 1U) - 1;
    __builtin_prefetch(&starts_[place]);
  }
  for (const std::uint64_t id : places) __builtin_prefetch(text_.data() + starts_[id]);
}

void StringTable::rebuild_slots(std::size_t capacity) {
  slots_.assign(std::bit_ceil(std::max<std::size_t>(2 * capacity, 64)), 0);
  const std::uint32_t mask = id_mask();
  // Hashing a batch ahead overlaps the cache misses of its slots.
  std::array<std::uint64_t, 32> hashes{};
  for (std::size_t first = 0; first < size(); first += hashes.size()) {
    const std::size_t count = std::min(hashes.size(), size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = hash_of((*this)[first + i]);
      __builtin_prefetch(&slots_[hashes[i] & mask]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t at = hashes[i] & mask;
      while (slots_[at] != 0) at = (at + 1) & mask;
      slots_[at] = check_bits(hashes[i]) | static_cast<std::uint32_t>(first + i + 1);
    }
  }
}

}  // namespace sepset
