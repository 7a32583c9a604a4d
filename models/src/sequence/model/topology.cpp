#include "sepset/models/sequence/topology.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sepset/graph/support/strings.hpp"
#include "sepset/models/sequence/label_sets.hpp"

namespace sepset {
namespace {

constexpr Label boundary = AllowedTransitions::boundary;

// With a tab on each side of the arrow, tabs alone divide the line, and labels may hold spaces.
Fields fields_of(std::string_view line) {
  Fields fields;
  if (line.find("\t->\t") == std::string_view::npos) {
    split_on_blanks(line, fields);
  } else {
    split_on('\t', line, fields);
    std::erase(fields, "");
  }
  return fields;
}

// Calls visit(sequence, position in it, from, to) for each transition, also with the boundaries.
void for_each_transition(const Corpus& corpus, auto visit) {
  for (std::size_t s = 0; s < corpus.num_sequences() && !corpus.labels.empty(); ++s) {
    const std::size_t length = corpus.starts[s + 1] - corpus.starts[s];
    Label from = boundary;
    for (std::size_t t = 0; t <= length && length > 0; ++t) {
      const Label to = t < length ? corpus.labels.ids[corpus.starts[s] + t] : boundary;
      visit(s, t, std::exchange(from, to), to);
    }
  }
}

std::string_view name_in(const StringTable& labels, Label label, std::string_view at_boundary) {
  return label == boundary ? at_boundary : labels[label];
}

void refuse_boundary_labels(const StringTable& labels) {
  for (const std::string_view mark : {Topology::start, Topology::end}) {
    if (labels.find(mark) == StringTable::missing) continue;
    throw Error(
        fmt::format("the data have a label {}, which in a topology marks the boundary of a "
                    "sequence. Rename the label.",
                    mark));
  }
}

}  // namespace

Topology::Topology(const Text& text) : file_(text.file) {
  for (Lines lines(text); lines.next();) {
    const Fields fields = fields_of(trim(lines.line()));
    const bool is_rule = fields.size() > 2 && fields[1] == "->";  // Even for the label #.
    if (!is_rule && (fields.empty() || fields[0].starts_with('#'))) continue;
    if (!is_rule) {
      throw lines.error(
          "a rule is a label, ->, and the labels that may follow it, with spaces between: "
          "B-NP -> I-NP O.");
    }
    for (const std::string_view to : std::span(fields).subspan(2))
      add(fields[0], to, lines.number());
  }
  if (rules_.empty()) throw InputError(file_, 0, "there are no rules, such as B-NP -> I-NP O.");
}

Topology Topology::parse(std::string text) {
  std::erase(text, '\r');
  return Topology(Text{std::move(text), "topology"});
}

Topology Topology::load(const std::filesystem::path& path) { return Topology(read_text(path)); }

Topology Topology::seen_in(const Corpus& corpus) {
  require_known_labels(corpus.labels.values, "a topology of the transitions seen");
  refuse_boundary_labels(corpus.labels.values);
  std::set<std::pair<Label, Label>> seen;
  for_each_transition(corpus, [&](auto, auto, Label from, Label to) { seen.insert({from, to}); });
  Topology topology;
  for (const auto& [from, to] : seen) {
    topology.allow(name_in(corpus.labels.values, from, start),
                   name_in(corpus.labels.values, to, end));
  }
  return topology;
}

void Topology::add(std::string_view from, std::string_view to, std::size_t line) {
  if (from == end || to == start || (from == start && to == end)) {
    throw InputError(file_, line,
                     fmt::format("{} cannot follow {}: a sequence is <s>, its labels, then </s>.",
                                 in_quotes(to), in_quotes(from)));
  }
  rules_.push_back({names_.intern(from), names_.intern(to), line});
}

AllowedTransitions Topology::resolve(const StringTable& labels) const {
  refuse_boundary_labels(labels);
  const auto label_of = [&](StringTable::Id name, std::size_t line) {
    if (names_[name] == start || names_[name] == end) return boundary;
    if (const Label label = labels.find(names_[name]); label != StringTable::missing) return label;
    throw InputError(file_, line,
                     fmt::format("the data have no label {}. Correct it, or leave it out.",
                                 in_quotes(names_[name])));
  };
  std::set<std::pair<Label, Label>> listed;
  for (const auto& [from, to, line] : rules_)
    listed.insert({label_of(from, line), label_of(to, line)});
  const bool any_start = names_.find(start) == StringTable::missing;
  const bool any_end = names_.find(end) == StringTable::missing;
  return {labels.size(), [&](Label from, Label to) {
            return (any_start && from == boundary) || (any_end && to == boundary) ||
                   listed.contains({from, to});
          }};
}

AllowedTransitions Topology::resolve(const Corpus& corpus) const {
  const StringTable& labels = corpus.labels.values;
  AllowedTransitions allowed = resolve(labels);
  for_each_transition(corpus, [&](std::size_t s, std::size_t t, Label from, Label to) {
    if (allowed.allows(from, to)) return;
    throw InputError(
        file_, 0,
        fmt::format("there is no rule {} -> {}, which sequence {} of the data needs at token {}. "
                    "Add the rule, or correct the labels.",
                    printable(name_in(labels, from, start)), printable(name_in(labels, to, end)),
                    s + 1, to == boundary ? t : t + 1));
  });
  return allowed;
}

std::string to_text(const AllowedTransitions& allowed, const StringTable& labels) {
  if (allowed.allows_all()) return {};
  const char separator = std::ranges::count(labels.text(), ' ') > 0 ? '\t' : ' ';
  std::string text;
  const auto add_rule = [&](Label from) {
    std::string successors;
    for (Label to = 0; to < labels.size(); ++to) {
      if (allowed.allows(from, to)) (successors += separator) += labels[to];
    }
    if (from != boundary && allowed.allows(from, boundary))
      (successors += separator) += Topology::end;
    if (successors.empty()) return;
    text +=
        fmt::format("{}{}->{}\n", name_in(labels, from, Topology::start), separator, successors);
  };
  add_rule(boundary);
  for (Label from = 0; from < labels.size(); ++from) add_rule(from);
  return text;
}

}  // namespace sepset
