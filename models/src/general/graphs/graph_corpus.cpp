#include "sepset/models/general/graph_corpus.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graphs/parse_graphs.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

void add_features(const std::vector<Attribute>& features, NamedAttributes& rows) {
  for (const auto& [name, value] : features) rows.add(name, value);
  rows.end_token();
}

void check_scope(const LabelledGraph& graph, std::size_t index) {
  const std::vector<Variable>& nodes = graph.factors[index].nodes;
  check_arity(nodes.size());
  for (const Variable v : nodes) {
    if (v >= graph.nodes.size())
      throw Error(fmt::format("factor {} names node {}, which is missing.", index, v));
    if (std::ranges::count(nodes, v) > 1)
      throw Error(fmt::format("factor {} names node {} twice.", index, v));
  }
}

}  // namespace

void check_graph_weight(double weight) {
  if (weight >= 0 && weight <= 1e12) return;
  throw Error(fmt::format("the weight is {}, but must be from 0 to 1e12.", weight));
}

void check_arity(std::size_t arity) {
  constexpr std::size_t most = 32;
  if (arity == 0 || arity > most)
    throw Error(fmt::format("a factor has {} nodes, but must have from 1 to {}.", arity, most));
}

void GraphCorpus::add(const LabelledGraph& graph) {
  check_graph_weight(graph.weight);
  GraphCorpus one;
  for (Variable v = 0; const auto& [node_features, label, kind, id] : graph.nodes) {
    one.ids.push_back(id.empty() ? std::to_string(v) : id);
    if (one.ids.values.size() <= v)
      throw Error(fmt::format("two nodes have the id {}.", in_quotes(one.ids[v])));
    one.kinds.push_back(kind);
    one.labels.ids.push_back(label ? one.labels.values.intern(*label) : StringTable::missing);
    one.groups.push_back(node_group);
    one.scopes.add_row(1, v++);
    one.tyings.push_back(Tying::none);
    add_features(node_features, one.features);
  }
  for (std::size_t f = 0; const auto& [nodes, factor_features, group, tying] : graph.factors) {
    check_scope(graph, f++);
    one.groups.push_back(group.empty() ? default_group(nodes.size()) : group);
    one.scopes.add_row(nodes);
    one.tyings.push_back(tying);
    add_features(factor_features, one.features);
  }
  one.graphs.push_back({graph.id, graph.weight, 0, one.num_nodes(), one.scopes.size()});
  append(one);
}

void GraphCorpus::append(const GraphCorpus& other) {
  for (Graph graph : other.graphs) {
    graph.node_end += num_nodes();
    graph.factor_end += scopes.size();
    graphs.push_back(std::move(graph));
  }
  declared.insert(declared.end(), other.declared.begin(), other.declared.end());
  ids.append(other.ids);
  kinds.append(other.kinds);
  std::vector<StringTable::Id> numbers(other.labels.values.size());
  for (std::size_t id = 0; id < numbers.size(); ++id)
    numbers[id] = labels.values.intern(other.labels.values[id]);
  for (const StringTable::Id id : other.labels.ids)
    labels.ids.push_back(id == StringTable::missing ? id : numbers[id]);
  groups.append(other.groups);
  for (std::size_t f = 0; f < other.scopes.size(); ++f) scopes.add_row(other.scopes[f]);
  tyings.insert(tyings.end(), other.tyings.begin(), other.tyings.end());
  features.append(other.features);
}

std::string GraphCorpus::name(std::size_t g) const {
  const Graph& graph = graphs[g];
  std::string example = "example " + (graph.id.empty() ? std::to_string(g) : in_quotes(graph.id));
  if (graph.line == 0) return example;
  return fmt::format("{}:{}{}", file, graph.line, graph.id.empty() ? "" : ": " + example);
}

}  // namespace sepset
