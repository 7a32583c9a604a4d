#include <algorithm>
#include <functional>

#include "files/formats.hpp"
#include "files/network.hpp"
#include "files/tables.hpp"
#include "sepset/graph/files/json.hpp"

namespace sepset {
namespace {

using Table = std::span<const double>;

// The tables that several factors use, in the order of their addresses.
std::vector<Table> shared_tables(const FactorGraph& graph) {
  std::vector<Table> tables(graph.num_factors());
  for (std::size_t f = 0; f < tables.size(); ++f) tables[f] = graph.factor(f).log_potentials;
  if (!std::ranges::is_sorted(tables, {}, &Table::data))
    std::ranges::sort(tables, {}, &Table::data);
  std::vector<Table> shared;
  for (std::size_t k = 1; k < tables.size(); ++k) {
    const bool is_listed = !shared.empty() && shared.back().data() == tables[k].data();
    if (!is_listed && tables[k].data() == tables[k - 1].data()) shared.push_back(tables[k]);
  }
  return shared;
}

void start_item(std::size_t index, std::string& text) { text += index > 0 ? ",\n    " : "\n    "; }

void append_variable(const NamedGraph& named, Variable variable, std::string& text) {
  if (!named.variable_names.empty()) {
    json::append_string(named.variable_names[variable], text);
    text += ": ";
  }
  if (named.state_names.empty() || named.state_names[variable].empty()) {
    append_integer(named.graph.num_states(variable), text);
    return;
  }
  append_list(named.state_names[variable], ", ", text += '[',
              [&](const std::string& state) { json::append_string(state, text); });
  text += ']';
}

void append_factor(const NamedGraph& named, std::size_t factor, std::span<const Table> shared,
                   std::string& text) {
  const auto [scope, table] = named.graph.factor(factor);
  append_list(scope, ", ", text += "{\"scope\": [", [&](Variable v) {
    named.variable_names.empty() ? append_integer(v, text)
                                 : json::append_string(named.variable_names[v], text);
  });
  text += "], ";
  const auto found = std::ranges::lower_bound(shared, table.data(), {}, &Table::data);
  if (found != shared.end() && found->data() == table.data()) {
    append_integer(found - shared.begin(), text += R"("table": "t)");
    text += '"';
  } else {
    json::append_table(table, scope.empty() ? 1 : named.graph.num_states(scope.back()), text);
  }
  text += '}';
}

}  // namespace

Changes write_json(const NamedGraph& named, TextWriter& writer) {
  if (const auto fault = named.directed ? find_network_fault(named) : std::nullopt) {
    throw Error("the graph is marked as directed, but " + fault->cause);
  }
  const bool has_names = !named.variable_names.empty();
  writer.write(named.directed ? "{\n  \"directed\": true,\n" : "{\n");
  writer.write(has_names ? "  \"variables\": {" : "  \"variables\": [");
  write_variables(named.graph, writer, [&](std::size_t v, std::string& text) {
    start_item(v, text);
    append_variable(named, static_cast<Variable>(v), text);
  });
  writer.write(has_names ? "\n  },\n" : "\n  ],\n");

  const std::vector<Table> shared = shared_tables(named.graph);
  if (!shared.empty()) {
    writer.write("  \"tables\": {");
    const auto size = [&](std::size_t k) { return shared[k].size(); };
    writer.write_each(shared.size(), size, [&](std::size_t k, std::string& text) {
      start_item(k, text);
      append_integer(k, text += "\"t");
      json::append_table(shared[k], size(k), text += "\": {");
      text += '}';
    });
    writer.write("\n  },\n");
  }

  writer.write("  \"factors\": [");
  write_factors(named.graph, writer, [&](std::size_t f, std::string& text) {
    start_item(f, text);
    append_factor(named, f, shared, text);
  });
  writer.write("\n  ]\n}\n");
  return {};
}

}  // namespace sepset
