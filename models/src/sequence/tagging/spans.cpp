#include "sepset/models/sequence/spans.hpp"

#include <array>

#include "sepset/graph/support/strings.hpp"

namespace sepset {

SpanLabels::SpanLabels(const StringTable& labels) {
  constexpr std::string_view letters = "bimelsu";
  constexpr std::array roles = {Role::begin, Role::inside, Role::inside, Role::end,
                                Role::end,   Role::single, Role::single};
  std::size_t readable = 0;
  bool typed = false;
  for (std::size_t j = 0; j < labels.size(); ++j) {
    const std::string label = ascii_lower(labels[j]);
    const bool has_type = label.size() > 2 && (label[1] == '-' || label[1] == '_');
    const std::size_t letter =
        has_type || label.size() == 1 ? letters.find(label[0]) : letters.npos;
    readable += letter != letters.npos || label == "o" ? 1 : 0;
    if (letter == letters.npos) {
      tags_.emplace_back();
      continue;
    }
    tags_.push_back({roles[letter], types_.intern(has_type ? labels[j].substr(2) : "")});
    letters_ += label[0];
    typed = typed || has_type;
  }
  // A stray label does not hide the spans, but a tag set with a chance `B` or `S` has none.
  const bool has_opener = letters_.find_first_of("bi") != std::string::npos;
  mark_spans_ = typed ? 2 * readable > labels.size() : has_opener && readable == labels.size();
}

std::vector<Label> SpanLabels::labels_of_type(StringTable::Id type) const {
  std::vector<Label> labels;
  for (Label j = 0; j < tags_.size(); ++j) {
    if (tags_[j].type == type) labels.push_back(j);
  }
  return labels;
}

bool SpanLabels::continues(Label previous, Label next) const {
  const Tag before = tag(previous);
  const Tag after = tag(next);
  return (before.role == Role::begin || before.role == Role::inside) &&
         (after.role == Role::inside || after.role == Role::end) && before.type == after.type;
}

bool SpanLabels::may_open(SpanScheme scheme, Label previous, Label first) const {
  const Role role = tag(first).role;
  if (scheme == SpanScheme::iob1) {
    return role == Role::inside || (role == Role::begin && tag(previous).type == tag(first).type);
  }
  return role == Role::begin || (role == Role::single && scheme != SpanScheme::iob2);
}

bool SpanLabels::may_close(SpanScheme scheme, Label last) const {
  const bool marks_ends = scheme != SpanScheme::iob1 && scheme != SpanScheme::iob2;
  return marks_ends == (tag(last).role == Role::end || tag(last).role == Role::single);
}

bool SpanLabels::is_well_formed(SpanScheme scheme, Label previous, Label next) const {
  if (scheme == SpanScheme::none || continues(previous, next)) return true;
  return (tag(previous).role == Role::outside || may_close(scheme, previous)) &&
         (tag(next).role == Role::outside || may_open(scheme, previous, next));
}

std::vector<Span> SpanLabels::spans(std::span<const Label> path, SpanScheme strict) const {
  std::vector<Span> found;
  for (std::size_t begin = 0, end = 1; begin < path.size(); begin = end++) {
    if (tag(path[begin]).role == Role::outside) continue;
    while (end < path.size() && continues(path[end - 1], path[end])) ++end;
    const Label previous = begin == 0 ? boundary : path[begin - 1];
    if (strict == SpanScheme::none ||
        (may_open(strict, previous, path[begin]) && may_close(strict, path[end - 1]))) {
      found.push_back({begin, end, tag(path[begin]).type});
    }
  }
  return found;
}

SpanScheme SpanLabels::recognise(std::span<const Label> labels,
                                 std::span<const std::size_t> starts) const {
  if (!mark_spans_) return SpanScheme::none;
  // How many spans there are, and which labels occur in them.
  const auto survey = [&](SpanScheme strict) {
    std::pair<std::size_t, std::vector<bool>> found(0, tags_.size());
    for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
      const auto path = labels.subspan(starts[s], starts[s + 1] - starts[s]);
      for (const Span& span : spans(path, strict)) {
        ++found.first;
        for (std::size_t t = span.begin; t < span.end; ++t) found.second[path[t]] = true;
      }
    }
    return found;
  };
  const auto uses = [&](std::string_view any) {
    return letters_.find_first_of(any) != std::string::npos;
  };
  const std::array candidates = {SpanScheme::iob2, SpanScheme::iob1,
                                 uses("m")    ? SpanScheme::bmes
                                 : uses("lu") ? SpanScheme::bilou
                                              : SpanScheme::iobes};
  const auto [all, used] = survey(SpanScheme::none);
  for (const SpanScheme scheme :
       uses("elmsu") ? std::span(candidates).last(1) : std::span(candidates).first(2)) {
    // A label that is never used properly would be ruled out of every answer.
    const auto [well_formed, used_properly] = survey(scheme);
    if (20 * well_formed >= 19 * all && used_properly == used) return scheme;
  }
  return SpanScheme::none;
}

std::string_view name_of(SpanScheme scheme) {
  constexpr std::array names = {"none", "IOB1", "IOB2", "IOBES", "BILOU", "BMES"};
  return names.at(static_cast<std::size_t>(scheme));
}

}  // namespace sepset
