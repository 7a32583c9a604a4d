#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/core_numbers.hpp>
#include <boost/graph/sequential_vertex_coloring.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/graph/topological_sort.hpp>

#include "sepset/graph/support/error.hpp"
#include "structure/adjacency.hpp"

namespace sepset {
namespace {

using Graph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                       boost::no_property, Variable, std::size_t>;
using Marks = std::vector<boost::default_color_type>;

Graph to_boost(const Adjacency& graph) {
  Buffer<std::pair<Variable, Variable>> arcs;
  arcs.reserve(graph.values().size());
  for (Variable v = 0; v < graph.size(); ++v) {
    for (const Variable u : graph[v]) arcs.emplace_back(v, u);
  }
  return {boost::edges_are_sorted, arcs.begin(), arcs.end(), static_cast<Variable>(graph.size()),
          arcs.size()};
}

template <class Values>
auto by_vertex(Values& values) {
  return boost::make_iterator_property_map(values.begin(),
                                           boost::typed_identity_property_map<Variable>());
}

template <class Event>
auto append_to(std::vector<Variable>& order, Event event) {
  return boost::write_property(boost::typed_identity_property_map<Variable>(),
                               std::back_inserter(order), event);
}

}  // namespace

std::vector<std::uint32_t> component_labels(const Adjacency& graph) {
  std::vector<std::uint32_t> labels(graph.size());
  boost::strong_components(to_boost(graph), by_vertex(labels));
  return labels;
}

std::vector<Variable> breadth_first_order(const Adjacency& graph) {
  const Graph searched = to_boost(graph);
  std::vector<Variable> order;
  Marks marks(graph.size(), boost::white_color);
  boost::queue<Variable> queue;
  const auto visitor = boost::make_bfs_visitor(append_to(order, boost::on_discover_vertex()));
  for (Variable root = 0; root < graph.size(); ++root) {
    if (marks[root] != boost::white_color) continue;
    boost::breadth_first_visit(searched, root, queue, visitor, by_vertex(marks));
  }
  return order;
}

std::vector<Variable> shortest_path(const Adjacency& graph, std::span<const Variable> sources,
                                    std::span<const Variable> targets,
                                    std::span<const Variable> blocked) {
  constexpr Variable none = std::numeric_limits<Variable>::max();
  Marks marks(graph.size(), boost::white_color);
  for (const Variable v : blocked) marks[v] = boost::black_color;
  std::vector<Variable> previous(graph.size(), none);
  std::vector<Variable> reached;
  boost::queue<Variable> queue;
  const std::pair records(boost::record_predecessors(by_vertex(previous), boost::on_tree_edge()),
                          append_to(reached, boost::on_discover_vertex()));
  boost::breadth_first_visit(to_boost(graph), sources.begin(), sources.end(), queue,
                             boost::make_bfs_visitor(records), by_vertex(marks));

  std::vector<bool> is_target(graph.size());
  for (const Variable v : targets) is_target[v] = true;
  const auto nearest = std::ranges::find_if(reached, [&](Variable v) { return is_target[v]; });
  if (nearest == reached.end()) return {};
  std::vector<Variable> path;
  for (Variable v = *nearest; v != none; v = previous[v]) path.push_back(v);
  std::ranges::reverse(path);
  return path;
}

std::vector<Variable> successors_first(const Adjacency& graph) {
  std::vector<Variable> order;
  Marks marks(graph.size());
  const Graph sorted = to_boost(graph);
  try {
    boost::topological_sort(sorted, std::back_inserter(order), boost::color_map(by_vertex(marks)));
  } catch (const boost::not_a_dag&) {
    throw Error("the arcs form a cycle, which those of a Bayesian network cannot.");
  }
  return order;
}

Degeneracy core_order(const Adjacency& graph) {
  if (graph.empty()) return {};
  Graph searched = to_boost(graph);
  Degeneracy result;
  std::vector<std::size_t> cores(graph.size());
  boost::core_numbers(
      searched, by_vertex(cores),
      boost::make_core_numbers_visitor(append_to(result.order, boost::on_examine_vertex())));
  result.value = std::ranges::max(cores);
  return result;
}

std::vector<std::uint32_t> greedy_colours(const Adjacency& graph, std::span<const Variable> order) {
  std::vector<std::uint32_t> colours(graph.size());
  boost::sequential_vertex_coloring(to_boost(graph), by_vertex(order), by_vertex(colours));
  return colours;
}

}  // namespace sepset
