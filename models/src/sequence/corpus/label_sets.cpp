#include "sepset/models/sequence/label_sets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

bool is_in_braces(std::string_view text) { return text.starts_with('{') && text.ends_with('}'); }

Fields members_of(std::string_view set, char separator) {
  Fields members;
  split_on(separator, set.substr(1, set.size() - 2), members);
  std::ranges::transform(members, members.begin(), trim);
  return members;
}

// Also one that is written wrongly, which must not pass for a label.
bool is_meant_as_set(std::string_view text, const StringTable& labels) {
  if (!is_in_braces(text)) return false;
  const auto is_member = [&](std::string_view member) {
    return member == "?" || member == "*" || labels.find(member) != StringTable::missing;
  };
  return text == "{}" || std::ranges::any_of(std::string_view("|,;/ "), [&](char separator) {
           return std::ranges::any_of(members_of(text, separator), is_member);
         });
}

std::string place_of(StringTable::Id label, const Corpus& corpus) {
  const auto token = static_cast<std::size_t>(std::ranges::find(corpus.labels.ids, label) -
                                              corpus.labels.ids.begin());
  const auto next = std::ranges::upper_bound(corpus.starts, token);
  return fmt::format("token {} of sequence {}", token - next[-1] + 1, next - corpus.starts.begin());
}

Path parse_set(StringTable::Id spelling, const Corpus& corpus, const StringTable& labels) {
  const std::string_view text = corpus.labels.values[spelling];
  Path set;
  if (text == any_label) {
    set.resize(labels.size());
    std::iota(set.begin(), set.end(), 0);
    return set;
  }
  for (const std::string_view member : members_of(text, '|')) {
    set.push_back(labels.find(member));
    if (set.back() != StringTable::missing) continue;
    throw Error(fmt::format(
        "{} has the set {}, but no token has the label {}. Write {{A|B}} for one of the labels A "
        "and B, and {} for any label.",
        place_of(spelling, corpus), in_quotes(text), in_quotes(member), any_label));
  }
  std::ranges::sort(set);
  set.erase(std::ranges::unique(set).begin(), set.end());
  return set;
}

}  // namespace

void add_labels(const StringTable& spellings, StringTable& labels) {
  StringTable all = labels;
  for (std::size_t k = 0; k < spellings.size(); ++k) all.intern(spellings[k]);
  for (std::size_t k = 0; k < spellings.size(); ++k) {
    if (!is_meant_as_set(spellings[k], all)) labels.intern(spellings[k]);
  }
}

Labelling number_labels(const Corpus& corpus, StringTable& labels) {
  const StringTable& spellings = corpus.labels.values;
  add_labels(spellings, labels);
  if (labels.empty()) throw Error("there are no labelled tokens to learn from.");

  Labelling labelling{labels.size(), corpus.labels.ids, corpus.importance};
  std::vector<std::uint32_t> set_of(spellings.size(), Labelling::known);
  Path label_of(spellings.size());
  for (StringTable::Id k = 0; k < spellings.size(); ++k) {
    label_of[k] = labels.find(spellings[k]);
    if (label_of[k] != StringTable::missing) continue;
    const Path set = parse_set(k, corpus, labels);
    label_of[k] = set[0];
    if (set.size() == 1) continue;
    set_of[k] = static_cast<std::uint32_t>(labelling.sets.size());
    labelling.sets.add_row(set);
  }
  for (Label& label : labelling.labels) {
    if (!labelling.sets.empty()) labelling.set_of.push_back(set_of[label]);
    label = label_of[label];
  }
  return labelling;
}

void require_known_labels(const StringTable& labels, std::string_view purpose) {
  for (std::size_t k = 0; k < labels.size(); ++k) {
    if (!is_meant_as_set(labels[k], labels)) continue;
    throw Error(fmt::format("{} needs the label of every token, but some have the set {}.", purpose,
                            in_quotes(labels[k])));
  }
}

// Goes forward to find the members that can be reached, and then back along them.
void require_plausible_labels(const Corpus& corpus, std::string_view file) {
  if (corpus.columns.empty()) return;
  const std::size_t labels = corpus.labels.values.size();
  const std::size_t words = corpus.columns[0].values.size();
  const bool implausible = labels > 1000 || (labels > 50 && 2 * labels > corpus.num_tokens());
  if (!implausible || words == 0 || words >= labels) return;
  throw InputError(
      file, 0,
      fmt::format("the last column has {} different values and the first only {}, so it "
                  "may not be the label. Name the label's with --label-column, or use "
                  "--format crfsuite.",
                  labels, words));
}

void choose_allowed_members(Labelling& labelling, std::span<const std::size_t> starts,
                            const AllowedTransitions& allowed) {
  constexpr Label boundary = AllowedTransitions::boundary;
  for (std::size_t s = 0; s + 1 < starts.size() && !allowed.allows_all(); ++s) {
    std::vector<Path> reached = {{boundary}};
    const auto find_before = [&](Label to) {
      return std::ranges::find_if(reached.back(),
                                  [&](Label from) { return allowed.allows(from, to); });
    };
    const auto can_reach = [&](Label to) { return find_before(to) != reached.back().end(); };
    for (std::size_t t = starts[s]; t < starts[s + 1]; ++t) {
      Path members;
      std::ranges::copy_if(labelling.possible(t), std::back_inserter(members), can_reach);
      reached.push_back(std::move(members));
    }
    if (!can_reach(boundary)) {
      throw Error(fmt::format(
          "the topology allows no path through the labels of sequence {}. Correct them, or give a "
          "topology that does.",
          s + 1));
    }
    Label next = boundary;
    for (std::size_t t = starts[s + 1]; t-- > starts[s]; reached.pop_back()) {
      next = labelling.labels[t] = *find_before(next);
    }
  }
}

// Judges the stretches of known labels, without the spans that may go on beyond them.
SpanScheme recognise_scheme(const StringTable& labels, const Labelling& labelling,
                            std::span<const std::size_t> starts) {
  const SpanLabels roles(labels);
  if (!labelling.is_partial()) return roles.recognise(labelling.labels, starts);
  Ragged<Label> stretches;
  std::vector<std::size_t> stretch_starts = {0};
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    for (std::size_t begin = starts[s], end = begin; begin < starts[s + 1]; begin = ++end) {
      while (end < starts[s + 1] && labelling.is_known(end)) ++end;
      std::span stretch(labelling.labels.data() + begin, end - begin);
      const auto is_in_span = [&](Label label) { return !roles.spans({&label, 1}).empty(); };
      while (begin > starts[s] && !stretch.empty() && is_in_span(stretch.front())) {
        stretch = stretch.subspan(1);
      }
      while (end < starts[s + 1] && !stretch.empty() && is_in_span(stretch.back())) {
        stretch = stretch.first(stretch.size() - 1);
      }
      stretches.add_row(stretch);
      stretch_starts.push_back(stretches.values().size());
    }
  }
  if (roles.spans(stretches.values()).empty()) return SpanScheme::none;
  return roles.recognise(stretches.values(), stretch_starts);
}

}  // namespace sepset
