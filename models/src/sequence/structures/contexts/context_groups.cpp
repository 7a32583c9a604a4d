#include "structures/contexts/context_groups.hpp"

#include <fmt/core.h>

#include <charconv>

namespace sepset {
namespace {

constexpr std::string_view pairs_name = "label pairs";
constexpr std::string_view endings_name = "segment ends";
constexpr std::string_view segments_name = "segments";
constexpr std::string_view arrow = " -> ";
constexpr std::string_view up_to = " up to ";

// Of each label.
std::vector<std::string> type_names(const StringTable& labels) {
  std::vector<std::string> names;
  names.reserve(labels.size());
  for (Label j = 0; j < labels.size(); ++j) names.emplace_back(labels[j]);
  const SpanLabels spans(labels);
  for (StringTable::Id type = 0; spans.mark_spans() && type < spans.types().size(); ++type) {
    const std::string name = fmt::format("{} span", spans.types()[type]);
    for (const Label j : spans.labels_of_type(type)) names[j] = name.substr(name[0] == ' ' ? 1 : 0);
  }
  return names;
}

StringTable pair_names(const ContextShape& shape, const StringTable& labels) {
  StringTable names;
  for (const auto [first, second] : shape.pairs)
    names.intern(fmt::format("{}{}{}", labels[first], arrow, labels[second]));
  names.intern("other pairs");
  return names;
}

StringTable ending_names(const StringTable& labels) {
  StringTable names;
  for (Label j = 0; j < labels.size(); ++j) {
    names.intern(fmt::format("{} goes on", labels[j]));
    names.intern(fmt::format("{} ends", labels[j]));
  }
  return names;
}

StringTable segment_names(const Segmentation& segments, const StringTable& labels) {
  StringTable names;
  const std::vector<std::string> types = type_names(labels);
  for (Label j = 0; j < labels.size(); ++j)
    names.intern(fmt::format("{}{}{}", types[j], up_to, segments.longest[segments.types[j]]));
  names.intern("none");
  return names;
}

// A label may have an arrow in it too.
std::optional<LabelPair> parse_pair(std::string_view name, const StringTable& labels) {
  for (std::size_t at = name.find(arrow); at != name.npos; at = name.find(arrow, at + 1)) {
    const LabelPair pair{labels.find(name.substr(0, at)),
                         labels.find(name.substr(at + arrow.size()))};
    if (pair.first != StringTable::missing && pair.second != StringTable::missing) return pair;
  }
  return {};
}

// 0 if there is none.
std::size_t parse_longest(std::string_view name) {
  const std::string_view digits = name.substr(name.rfind(' ') + 1);
  std::size_t longest = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), longest);
  return longest;
}

}  // namespace

Segmentation segmentation_of(const StringTable& labels) {
  Segmentation segments;
  StringTable types;
  for (const std::string& name : type_names(labels)) segments.types.push_back(types.intern(name));
  const SpanLabels spans(labels);
  for (Label j = 0; j < labels.size(); ++j) {
    for (Label k = 0; k < labels.size(); ++k)
      segments.joins.push_back(spans.mark_spans() ? spans.continues(j, k) : j == k);
  }
  return segments;
}

std::vector<WeightGroup> groups_for(const LabelContexts& contexts, const StringTable& labels) {
  std::vector<WeightGroup> groups;
  const auto add = [&](std::string_view name, StringTable own_labels) {
    groups.push_back({std::string(name), std::move(own_labels)});
  };
  const ContextShape& shape = contexts.shape();
  for (const LabelContexts::Table& table : contexts.tables().subspan(1)) {
    if (table.kind == ContextTable::pairs) add(pairs_name, pair_names(shape, labels));
    if (table.kind == ContextTable::endings) add(endings_name, ending_names(labels));
    if (table.kind == ContextTable::segments)
      add(segments_name, segment_names(shape.segments, labels));
    if (groups.back().labels.size() != table.columns)
      throw Error(fmt::format("two {} have the same name. Rename the labels that have an arrow.",
                              groups.back().name));
  }
  return groups;
}

std::optional<ContextShape> shape_of(const SequenceModel& model) {
  ContextShape shape{.num_labels = model.labels().size(),
                     .has_triples = model.structure().kind == Structure::chain2};
  for (const WeightGroup& group : model.groups()) {
    if (group.attributes.has_value() != (group.name == segments_name)) return {};
    for (std::size_t j = 0; group.name == pairs_name && j + 1 < group.labels.size(); ++j) {
      const std::optional<LabelPair> pair = parse_pair(group.labels[j], model.labels());
      if (!pair) return {};
      shape.pairs.push_back(*pair);
    }
    if (group.name != segments_name) continue;
    shape.segments = segmentation_of(model.labels());
    for (std::size_t j = 0; j + 1 < group.labels.size(); ++j) {
      const std::size_t longest = parse_longest(group.labels[j]);
      if (longest == 0 || longest > model.structure().max_segment) return {};
      shape.segments.longest.push_back(longest);
    }
  }
  return shape;
}

}  // namespace sepset
