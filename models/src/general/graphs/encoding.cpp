// From names to the numbers of a schema.

#include "graphs/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr StringTable::Id unknown = StringTable::missing;

std::string listed(const StringTable& names) {
  constexpr std::size_t most_shown = 20;
  std::string text;
  for (std::size_t k = 0; k < std::min(names.size(), most_shown); ++k)
    text += (k > 0 ? ", " : "") + in_quotes(names[k]);
  return names.size() > most_shown ? text + " and more" : text;
}

// Numbers the pairs of a group's name and its nodes' kinds.
class GroupIndex {
 public:
  GroupId intern(std::string_view name, std::span<const KindId> kinds) {
    names_.intern(name);
    return keys_.intern(key(name, kinds));
  }
  GroupId find(std::string_view name, std::span<const KindId> kinds) {
    return keys_.find(key(name, kinds));
  }
  [[nodiscard]] const StringTable& names() const { return names_; }

 private:
  std::string_view key(std::string_view name, std::span<const KindId> kinds) {
    const auto arity = static_cast<std::uint32_t>(kinds.size());
    key_.assign(reinterpret_cast<const char*>(&arity), sizeof arity);
    key_.append(reinterpret_cast<const char*>(kinds.data()), kinds.size_bytes());
    return key_ += name;
  }

  StringTable names_;
  StringTable keys_;
  std::string key_;
};

// What differs between training, where every name gets a number, and prediction.
struct Numbering {
  std::vector<KindId> kinds;    // Of each node.
  std::vector<State> labels;    // Of each node.
  std::vector<GroupId> groups;  // Of each factor.
};

// Calls visit(graph, factor, the kinds of its nodes).
void for_each_factor(const GraphCorpus& corpus, std::span<const KindId> node_kinds, auto visit) {
  std::vector<KindId> kinds;
  for (std::size_t g = 0, f = 0; g < corpus.size(); ++g) {
    for (; f < corpus.graphs[g].factor_end; ++f) {
      kinds.clear();
      for (const Variable v : corpus.scopes[f])
        kinds.push_back(node_kinds[corpus.first_node(g) + v]);
      visit(g, f, kinds);
    }
  }
}

// Each group numbers its own features: number(group, name) is asked once for each pair that occurs.
// Those that are unknown are left out.
Attributes number_features(const GraphCorpus& corpus, std::span<const GroupId> groups,
                           std::size_t num_groups, auto number) {
  Attributes rows = corpus.features.rows;
  std::vector<std::vector<std::size_t>> factors(num_groups + 1);
  for (std::size_t f = 0; f < groups.size(); ++f) {
    if (rows.starts[f] < rows.starts[f + 1])
      factors[std::min<std::size_t>(groups[f], num_groups)].push_back(f);
  }
  std::vector<std::pair<GroupId, StringTable::Id>> known(corpus.features.names.size(),
                                                         {unknown, 0});
  for (GroupId group = 0; group <= num_groups; ++group) {
    for (const std::size_t f : factors[group]) {
      for (std::size_t k = rows.starts[f]; k < rows.starts[f + 1]; ++k) {
        auto& [owner, id] = known[rows.ids[k]];
        if (std::exchange(owner, group) != group)
          id = group < num_groups ? number(group, corpus.features.names[rows.ids[k]]) : unknown;
        rows.ids[k] = id;
      }
    }
  }
  std::size_t kept = 0;
  rows.count = 0;
  for (std::size_t f = 0, k = 0; f < groups.size(); ++f) {
    for (; k < rows.starts[f + 1]; ++k) {
      if (rows.ids[k] == unknown) continue;
      rows.count = std::max<std::size_t>(rows.count, rows.ids[k] + 1);
      if (!rows.values.empty()) rows.values[kept] = rows.values[k];
      rows.ids[kept++] = rows.ids[k];
    }
    rows.starts[f + 1] = kept;
  }
  rows.ids.resize(kept);
  rows.values.resize(std::min(kept, rows.values.size()));
  return rows;
}

GraphExamples assemble(const GraphCorpus& corpus, const Numbering& numbering, Attributes features,
                       bool for_training) {
  GraphExamples examples(std::move(features));
  const Buffer<std::size_t>& starts = examples.features().starts;
  for (std::size_t g = 0; g < corpus.size(); ++g) {
    const GraphCorpus::Graph& graph = corpus.graphs[g];
    const std::size_t first = corpus.first_node(g);
    const auto labels = std::span(numbering.labels).subspan(first, graph.node_end - first);
    const bool is_idle =
        graph.weight == 0 || std::ranges::count(labels, hidden_state) == std::ssize(labels);
    if (for_training && is_idle) continue;
    examples.add_graph(corpus.name(g));
    for (std::size_t n = first; n < graph.node_end; ++n) examples.add_variable(numbering.kinds[n]);
    for (std::size_t f = corpus.first_factor(g); f < graph.factor_end; ++f) {
      if (numbering.groups[f] == unknown) continue;
      using Features = GraphExamples::Features;
      const Features row = starts[f] == starts[f + 1] ? Features::none : static_cast<Features>(f);
      examples.add_factor(numbering.groups[f], corpus.scopes[f], row);
    }
    examples.add_labels(labels, for_training ? graph.weight : 1);
  }
  return examples;
}

std::string graph_of_node(const GraphCorpus& corpus, std::size_t node) {
  const auto graph =
      std::ranges::upper_bound(corpus.graphs, node, {}, &GraphCorpus::Graph::node_end);
  return corpus.name(graph - corpus.graphs.begin());
}

void number_nodes(const GraphCorpus& corpus, GraphVocabulary& names, Numbering& numbering) {
  names.kinds = corpus.kinds.values;
  names.labels.resize(names.kinds.size());
  for (const auto& [kind, label] : corpus.declared) {
    if (const KindId id = names.kinds.find(kind); id != unknown) names.labels[id].intern(label);
  }
  numbering.kinds = corpus.kinds.ids;
  for (std::size_t n = 0; n < corpus.num_nodes(); ++n) {
    StringTable& labels = names.labels[numbering.kinds[n]];
    numbering.labels.push_back(corpus.is_labelled(n) ? labels.intern(corpus.labels[n])
                                                     : hidden_state);
    if (labels.size() <= GraphSchema::max_states) continue;
    throw Error(fmt::format("{}: kind {} has more than {} labels.", graph_of_node(corpus, n),
                            in_quotes(corpus.kinds[n]), GraphSchema::max_states));
  }
  for (std::size_t n = 0; n < corpus.num_nodes(); ++n) {
    if (!names.labels[numbering.kinds[n]].empty()) continue;
    throw Error(fmt::format(
        R"({0}: no node of kind {1} has a label. If it is hidden, give its size: "kinds": {{{1}: 3}}.)",
        graph_of_node(corpus, n), in_quotes(corpus.kinds[n])));
  }
}

}  // namespace

NumberedCorpus number_corpus(const GraphCorpus& corpus) {
  GraphVocabulary names;
  GraphSchema schema;
  Numbering numbering;
  number_nodes(corpus, names, numbering);
  for (const StringTable& labels : names.labels) schema.add_kind(labels.size());

  GroupIndex index;
  for_each_factor(corpus, numbering.kinds, [&](auto g, auto f, const std::vector<KindId>& kinds) {
    const std::string_view name = corpus.groups[f];
    const Tying tying = corpus.tyings[f];
    const GroupId group = numbering.groups.emplace_back(index.intern(name, kinds));
    if (group == schema.groups.size()) {
      const bool is_own = name == node_group && kinds.size() == 1;
      schema.add_group({std::string(name), kinds, 0, !is_own, tying});
      try {
        GraphSchema{schema.num_states, {schema.groups.back()}}.check();
      } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", corpus.name(g), error.what()));
      }
    }
    if (schema.groups[group].tying == tying) return;
    throw Error(fmt::format(
        R"({}: group {} has the tying {} here, but {} before. Keep "tying" and "directed" the same.)",
        corpus.name(g), in_quotes(name), name_of(tying), name_of(schema.groups[group].tying)));
  });

  names.features.resize(schema.groups.size());
  Attributes features = number_features(
      corpus, numbering.groups, schema.groups.size(),
      [&](GroupId group, std::string_view name) { return names.features[group].intern(name); });
  for (GroupId group = 0; group < schema.groups.size(); ++group)
    schema.groups[group].num_features = names.features[group].size();
  GraphExamples examples = assemble(corpus, numbering, std::move(features), true);
  return {std::move(names), std::move(schema), std::move(examples)};
}

GraphExamples encode(const GraphCorpus& corpus, const GraphVocabulary& names,
                     const GraphSchema& schema) {
  Numbering numbering;
  for (std::size_t n = 0; n < corpus.num_nodes(); ++n) {
    const KindId kind = numbering.kinds.emplace_back(names.kinds.find(corpus.kinds[n]));
    if (kind == unknown) {
      throw Error(fmt::format("{}: the model has no kind {}, only {}.", graph_of_node(corpus, n),
                              in_quotes(corpus.kinds[n]), listed(names.kinds)));
    }
    static_assert(unknown == hidden_state);
    numbering.labels.push_back(corpus.is_labelled(n) ? names.labels[kind].find(corpus.labels[n])
                                                     : unknown);
  }
  GroupIndex index;
  for (const FactorGroup& group : schema.groups) index.intern(group.name, group.kinds);
  for_each_factor(corpus, numbering.kinds, [&](auto g, auto f, const std::vector<KindId>& kinds) {
    const std::string_view name = corpus.groups[f];
    const GroupId group = numbering.groups.emplace_back(index.find(name, kinds));
    if (group != unknown) return;
    if (index.names().find(name) == unknown) {
      throw Error(fmt::format("{}: the model has no group {}, only {}.", corpus.name(g),
                              in_quotes(name), listed(index.names())));
    }
    const auto is_reordered = [&](const FactorGroup& other) {
      return other.name == name && std::ranges::is_permutation(other.kinds, kinds);
    };
    if (std::ranges::none_of(schema.groups, is_reordered)) return;
    throw Error(fmt::format(
        R"({}: group {} was trained on these kinds in another order. Keep it, and "directed".)",
        corpus.name(g), in_quotes(name)));
  });
  Attributes features = number_features(
      corpus, numbering.groups, schema.groups.size(),
      [&](GroupId group, std::string_view name) { return names.features[group].find(name); });
  return assemble(corpus, numbering, std::move(features), false);
}

GraphExamples GraphModel::encode(const GraphCorpus& corpus) const {
  return sepset::encode(corpus, names, weights.schema());
}

}  // namespace sepset
