#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace sepset {

// A polynomial hash of a string. That of a joined string follows from those of its parts, so a
// segment's attribute is found without being spelt out.
struct Fingerprint {
  std::uint64_t hash = 0;
  std::uint64_t shift = 1;  // The base to the power of the length.

  Fingerprint() = default;
  explicit Fingerprint(std::string_view text) {
    constexpr std::uint64_t base = 0x9E3779B97F4A7C15;
    for (const char letter : text) {
      hash = hash * base + static_cast<unsigned char>(letter) + 1;
      shift *= base;
    }
  }

  Fingerprint& operator+=(const Fingerprint& next) {
    hash = hash * next.shift + next.hash;
    shift *= next.shift;
    return *this;
  }
};

// A number for each hash.
class FingerprintMap {
 public:
  static constexpr std::uint32_t missing = 0xFFFFFFFF;

  explicit FingerprintMap(std::size_t expected = 0) {
    while (std::size_t{1} << bits_ <= 2 * expected) ++bits_;
    slots_.resize(std::size_t{1} << bits_);
  }

  [[nodiscard]] std::uint32_t find(std::uint64_t hash) const { return slots_[locate(hash)].number; }
  // Adds the hash if it is new, with the number `missing`, which the caller must then replace.
  std::uint32_t& operator[](std::uint64_t hash) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[locate(hash)];
    size_ += slot.number == missing ? 1 : 0;
    slot.hash = hash;
    return slot.number;
  }
  void prefetch(std::uint64_t hash) const { __builtin_prefetch(&slots_[home(hash)]); }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::uint32_t number = missing;
  };

  [[nodiscard]] std::size_t home(std::uint64_t hash) const {
    return (hash ^ hash >> 32) * 0xD6E8FEB86659FD93 >> (64 - bits_);
  }
  [[nodiscard]] std::size_t locate(std::uint64_t hash) const {
    std::size_t at = home(hash);
    while (slots_[at].number != missing && slots_[at].hash != hash)
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::size_t{1} << ++bits_))) {
      if (slot.number != missing) slots_[locate(slot.hash)] = slot;
    }
  }

  int bits_ = 2;
  std::size_t size_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace sepset
