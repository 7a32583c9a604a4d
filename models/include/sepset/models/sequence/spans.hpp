#pragma once

#include <span>
#include <string>
#include <vector>

#include "sepset/graph/chain.hpp"
#include "sepset/graph/support/string_table.hpp"

namespace sepset {

enum class SpanScheme { none, iob1, iob2, iobes, bilou, bmes };

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;  // One past the last token.
  StringTable::Id type = 0;

  auto operator<=>(const Span&) const = default;
};

// Reads labels such as `B-NP` as a role in a span and the span's type. A label that has no such
// form counts as outside.
class SpanLabels {
 public:
  static constexpr Label boundary = StringTable::missing;  // Before a sequence, and after it.

  explicit SpanLabels(const StringTable& labels);

  // Whether these labels look like span labels at all.
  [[nodiscard]] bool mark_spans() const { return mark_spans_; }
  [[nodiscard]] const StringTable& types() const { return types_; }
  [[nodiscard]] std::vector<Label> labels_of_type(StringTable::Id type) const;

  // The scheme that these sequences follow, if any. A few faults are overlooked.
  [[nodiscard]] SpanScheme recognise(std::span<const Label> labels,
                                     std::span<const std::size_t> starts) const;

  // Whether `next` extends the span that `previous` is in.
  [[nodiscard]] bool continues(Label previous, Label next) const;
  [[nodiscard]] bool is_well_formed(SpanScheme scheme, Label previous, Label next) const;

  // By conlleval's lenient rules; or, given a scheme, only those spans that are well-formed in it.
  [[nodiscard]] std::vector<Span> spans(std::span<const Label> path,
                                        SpanScheme strict = SpanScheme::none) const;

 private:
  enum class Role { outside, begin, inside, end, single };
  struct Tag {
    Role role = Role::outside;
    StringTable::Id type = StringTable::missing;
  };

  [[nodiscard]] Tag tag(Label label) const { return label == boundary ? Tag() : tags_[label]; }
  [[nodiscard]] bool may_open(SpanScheme scheme, Label previous, Label first) const;
  [[nodiscard]] bool may_close(SpanScheme scheme, Label last) const;

  std::vector<Tag> tags_;
  StringTable types_;
  std::string letters_;  // The first letters of the labels that have a role.
  bool mark_spans_ = false;
};

[[nodiscard]] std::string_view name_of(SpanScheme scheme);

}  // namespace sepset
