// The answers that are as large as the graph: lists and drawings.

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "graph/structure/answers.hpp"
#include "sepset/graph/structure/cliques.hpp"
#include "sepset/graph/structure/colouring.hpp"
#include "sepset/graph/structure/dot.hpp"
#include "sepset/graph/structure/treewidth.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset::cli {
namespace {

using Json = nlohmann::ordered_json;

EliminationOrder best_order(const Question& question) {
  return treewidth_bounds(question.named.graph, question.search()).order;
}

// An order whose cliques are small enough to write out.
std::vector<Variable> order_to_show(const Question& question) {
  constexpr std::size_t limit = 100'000'000;
  EliminationOrder order = best_order(question);
  if (order.variables.size() * order.width <= limit) return std::move(order.variables);
  throw Error(
      fmt::format("the triangulation of {} variables has width {}, and is too large to write out: "
                  "their product "
                  "may be at most {}.",
                  order.variables.size(), order.width, limit));
}

// Row by row, as a JSON tree of millions of names would be many times larger than its text.
std::string json_rows(const Question& question, const Ragged<Variable>& sets) {
  std::string text = "[";
  for (std::size_t k = 0; k < sets.size(); ++k) {
    if (k > 0) text += ',';
    text += Json(question.names(sets[k])).dump();
  }
  return text + ']';
}

std::string list_sets(const Question& question, std::string_view key,
                      const Ragged<Variable>& sets) {
  if (question.common.json) return fmt::format("{{\"{}\":{}}}\n", key, json_rows(question, sets));
  std::string text;
  for (std::size_t k = 0; k < sets.size(); ++k) text += question.set(sets[k]) + '\n';
  return text;
}

std::string list_order(const Question& question) {
  const EliminationOrder order = best_order(question);
  if (!question.common.json) return question.join(order.variables, "\n") + '\n';
  return Json{{"order", question.names(order.variables)}, {"width", order.width}}.dump() + '\n';
}

std::string list_junction_tree(const Question& question) {
  const CliqueTree tree = clique_tree(question.named.graph, order_to_show(question));
  if (question.common.json) {
    Json parents = Json::array();
    for (const std::size_t parent : tree.parents)
      parents.push_back(parent == CliqueTree::no_parent ? Json() : Json(parent));
    return fmt::format("{{\"cliques\":{},\"parents\":{},\"sepsets\":{}}}\n",
                       json_rows(question, tree.cliques), parents.dump(),
                       json_rows(question, tree.sepsets));
  }
  std::string text;
  for (std::size_t c = 0; c < tree.cliques.size(); ++c) {
    text += fmt::format("{}: {}", c, question.set(tree.cliques[c]));
    if (tree.parents[c] != CliqueTree::no_parent) {
      text += fmt::format(" joins {} by {}", tree.parents[c], question.set(tree.sepsets[c]));
    }
    text += '\n';
  }
  return text;
}

}  // namespace

std::string_view name_of(Listing listing) {
  constexpr std::array names = {"cliques", "all-cliques", "components",
                                "colours", "order",       "junction-tree"};
  return names.at(static_cast<std::size_t>(listing));
}

std::string_view name_of(Picture picture) {
  constexpr std::array names = {"graph", "moral", "triangulation", "factor-graph", "junction-tree"};
  return names.at(static_cast<std::size_t>(picture));
}

std::string list(const Question& question, Listing listing) {
  if (listing == Listing::order) return list_order(question);
  if (listing == Listing::junction_tree) return list_junction_tree(question);
  const Network network(question.named.graph);
  if (listing == Listing::components) return list_sets(question, "components", components(network));
  if (listing == Listing::colours)
    return list_sets(question, "colours", colour_variables(network).classes);
  const auto find = listing == Listing::cliques ? maximal_cliques : all_cliques;
  return list_sets(question, "cliques", find(network, {.budget = question.budget()}));
}

std::string draw(const Question& question, Picture picture) {
  if (question.common.json) throw Error("a drawing is in DOT, so --draw takes no --json.");
  const NamedGraph& named = question.named;
  if (picture == Picture::graph) return draw_graph(named);
  if (picture == Picture::moral) return draw_network(named, Network(named.graph));
  if (picture == Picture::factor_graph) return draw_factor_graph(named);
  const std::vector<Variable> order = order_to_show(question);
  if (picture == Picture::triangulation)
    return draw_network(named, triangulate(named.graph, order));
  return draw_clique_tree(named, clique_tree(named.graph, order));
}

}  // namespace sepset::cli
