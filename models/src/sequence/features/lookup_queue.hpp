#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include "sepset/graph/support/string_table.hpp"

namespace sepset {

// Appends to `ids` each body's number in its family, or StringTable::missing.
using BodyLookup = std::function<void(std::span<const std::string_view> bodies,
                                      std::vector<StringTable::Id>& ids)>;

// Collects spellings, and looks them up a few dozen at a time.
class LookupQueue {
 public:
  using Id = StringTable::Id;

  explicit LookupQueue(const BodyLookup& lookup) : lookup_(lookup), text_(16 * batch, '\0') {
    ids_.reserve(batch);
  }

  void append(std::string_view piece) {
    if (size_ + piece.size() > text_.size()) text_.resize(2 * (size_ + piece.size()));
    std::ranges::copy(piece, text_.data() + size_);
    size_ += piece.size();
  }

  // Ends a spelling, and returns its index in what finish() gives.
  Id end_spelling() {
    const auto index = static_cast<Id>(ids_.size() + count_);
    ends_[count_++] = size_;
    if (count_ == ends_.size()) flush();
    return index;
  }

  std::vector<Id> finish() && {
    flush();
    return std::move(ids_);
  }

 private:
  static constexpr std::size_t batch = 32;

  void flush() {
    std::array<std::string_view, batch> spellings;
    for (std::size_t k = 0, begin = 0; k < count_; begin = ends_[k++]) {
      spellings[k] = {text_.data() + begin, ends_[k] - begin};
    }
    lookup_(std::span(spellings).first(count_), ids_);
    count_ = size_ = 0;
  }

  const BodyLookup& lookup_;
  std::string text_;
  std::size_t size_ = 0;
  std::array<std::size_t, batch> ends_{};
  std::size_t count_ = 0;
  std::vector<Id> ids_;
};

}  // namespace sepset
