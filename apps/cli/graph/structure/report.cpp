#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "graph/structure/answers.hpp"
#include "sepset/graph/structure/chordality.hpp"
#include "sepset/graph/structure/cliques.hpp"
#include "sepset/graph/structure/colouring.hpp"
#include "sepset/graph/structure/dag.hpp"
#include "sepset/graph/structure/treewidth.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

using Json = nlohmann::ordered_json;
using std::to_string;

struct Spread {
  template <class Value>
  Spread(std::size_t count, const Value& value) {
    for (std::uint32_t k = 0; k < count; ++k) {
      const std::size_t next = value(k);
      least = k == 0 ? next : std::min(least, next);
      most = std::max(most, next);
      total += next;
    }
  }

  [[nodiscard]] std::string text() const {
    return least == most ? to_string(least) : fmt::format("{} to {}", least, most);
  }

  std::size_t least = 0;
  std::size_t most = 0;
  std::size_t total = 0;
};

// The same facts for people and for programs.
struct Facts {
  std::vector<std::vector<std::string>> rows;
  Json json = Json::object();

  void add(std::string heading, std::string text, const Json& fields) {
    rows.push_back({std::move(heading), std::move(text)});
    json.update(fields);
  }
};

void add_sizes(const NamedGraph& named, Facts& facts) {
  const FactorGraph& graph = named.graph;
  const Spread states(graph.num_variables(), [&](Variable v) { return graph.num_states(v); });
  const Spread arity(graph.num_factors(),
                     [&](std::size_t f) { return graph.factor(f).scope.size(); });
  const Spread entries(graph.num_factors(),
                       [&](std::size_t f) { return graph.factor(f).log_potentials.size(); });
  const Spread zeros(graph.num_factors(), [&](std::size_t f) {
    return std::ranges::count(graph.factor(f).log_potentials, forbidden);
  });
  facts.add("variables", fmt::format("{}, with {} states", graph.num_variables(), states.text()),
            {{"num_variables", graph.num_variables()},
             {"min_states", states.least},
             {"max_states", states.most}});
  facts.add("factors", fmt::format("{}, of arity {}", graph.num_factors(), arity.text()),
            {{"num_factors", graph.num_factors()}, {"max_arity", arity.most}});
  facts.add(
      "table entries", fmt::format("{}, of which {} zero", entries.total, zeros.total),
      {{"num_entries", entries.total}, {"num_zeros", zeros.total}, {"directed", named.directed}});
  if (!named.directed) return;
  const std::size_t arcs = Dag(named).num_arcs();
  facts.add("arcs", fmt::format("{}; what follows is of the moral graph", arcs),
            {{"num_arcs", arcs}});
}

void add_connections(const Network& network, Facts& facts) {
  const Spread degrees(network.num_variables(), [&](Variable v) { return network.degree(v); });
  const double mean = static_cast<double>(degrees.total) /
                      std::max(1.0, static_cast<double>(network.num_variables()));
  const Ragged<Variable> parts = components(network);
  const Spread sizes(parts.size(), [&](std::size_t k) { return parts[k].size(); });
  facts.add("edges", to_string(network.num_edges()), {{"num_edges", network.num_edges()}});
  facts.add("degrees", fmt::format("{}, mean {:.2f}", degrees.text(), mean),
            {{"min_degree", degrees.least}, {"max_degree", degrees.most}, {"mean_degree", mean}});
  facts.add("components", fmt::format("{}, of size {}", parts.size(), sizes.text()),
            {{"num_components", parts.size()}, {"largest_component", sizes.most}});
}

void add_cliques(const Network& network, const Budget& budget, Facts& facts) {
  const std::size_t limit = 1'000'000 + network.num_variables() + network.num_edges();
  std::size_t count = 0;
  std::size_t largest = 0;
  const auto tally = [&](std::span<const Variable> clique) {
    largest = std::max(largest, clique.size());
    return ++count < limit;
  };
  const bool complete = for_each_maximal_clique(network, tally, budget);
  facts.add("maximal cliques",
            fmt::format("{0}{1}, the largest of size {0}{2}", complete ? "" : "at least ", count,
                        largest),
            {{"num_maximal_cliques", count},
             {"largest_clique", largest},
             {"cliques_complete", complete}});
}

void add_chordality(const Question& question, const Network& network, Facts& facts) {
  constexpr std::size_t longest_shown = 12;
  const std::vector<Variable> cycle = chordality(network).chordless_cycle;
  const std::string witness = cycle.size() > longest_shown
                                  ? fmt::format("of {} variables", cycle.size())
                                  : question.join(cycle, " - ");
  facts.add("chordal",
            cycle.empty() ? "yes" : fmt::format("no: the cycle {} has no chord", witness),
            {{"chordal", cycle.empty()}, {"chordless_cycle", question.names(cycle)}});
}

std::string table_size(double entries) {
  if (std::isinf(entries)) return "over 1e+308";
  return entries < 1e7 ? fmt::format("{:.0f}", entries) : fmt::format("{:.3g}", entries);
}

void add_width(const TreewidthBounds& bounds, Facts& facts) {
  const auto& [lower, upper, order] = bounds;
  facts.add("treewidth", lower == upper ? to_string(lower) : fmt::format("{} to {}", lower, upper),
            {{"treewidth_lower", lower}, {"treewidth_upper", upper}});
  facts.add("elimination",
            fmt::format("width {}, {} entries in the largest table, {} in all", order.width,
                        table_size(order.largest_table), table_size(order.total_tables)),
            {{"order_width", order.width},
             {"largest_table", order.largest_table},
             {"total_tables", order.total_tables}});
}

}  // namespace

std::string report(const Question& question) {
  const Deadline deadline(question.budget());
  Facts facts;
  TreewidthBounds bounds;
  ThreadPool(question.common.read.threads).for_each(2, [&](std::size_t half) {
    if (half == 0) {
      bounds = treewidth_bounds(question.named.graph, question.search());
      return;
    }
    const Network network(question.named.graph);
    add_sizes(question.named, facts);
    add_connections(network, facts);
    add_cliques(network, deadline.rest(), facts);
    add_chordality(question, network, facts);
    const std::size_t colours = colour_variables(network).classes.size();
    facts.add("greedy colours", to_string(colours), {{"num_colours", colours}});
  });
  add_width(bounds, facts);

  if (question.common.json) return facts.json.dump() + '\n';
  Table table("l");
  for (auto& row : facts.rows) table.add(std::move(row));
  return table.text();
}

}  // namespace sepset::cli
