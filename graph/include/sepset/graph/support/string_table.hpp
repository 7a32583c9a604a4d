#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "sepset/graph/support/memory.hpp"

namespace sepset {

// Distinct strings, numbered in order of first appearance. It is three flat arrays, so a table of
// a million strings is saved and loaded as blocks, with no allocation per string.
class StringTable {
 public:
  using Id = std::uint32_t;
  static constexpr Id missing = std::numeric_limits<Id>::max();

  StringTable() = default;
  // Takes back what text() and starts() gave. Throws if they do not fit together.
  StringTable(Buffer<char> text, Buffer<std::uint32_t> starts);

  Id intern(std::string_view string);
  [[nodiscard]] Id find(std::string_view string) const;

  // Brings into cache what looking these strings up will read. In a large table a lookup waits for
  // memory three times over; done for a few dozen strings together, the waits overlap.
  void prefetch(std::span<const std::string_view> strings) const;

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::string_view operator[](std::size_t id) const {
    return {text_.data() + starts_[id], starts_[id + 1] - starts_[id]};
  }

  [[nodiscard]] const Buffer<char>& text() const { return text_; }
  [[nodiscard]] const Buffer<std::uint32_t>& starts() const { return starts_; }

 private:
  [[nodiscard]] std::size_t locate(std::string_view string, std::uint64_t hash) const;
  [[nodiscard]] std::uint32_t id_mask() const;
  [[nodiscard]] std::uint32_t check_bits(std::uint64_t hash) const;
  void rebuild_slots(std::size_t capacity);

  Buffer<char> text_;
  Buffer<std::uint32_t> starts_ = {0};
  // Open addressing. A slot is 0, or id + 1 in its low bits and some bits of the hash above them,
  // which settle most mismatches without a look at the text.
  Buffer<std::uint32_t> slots_;
};

}  // namespace sepset
