#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "files/bif.hpp"
#include "files/formats.hpp"
#include "files/network.hpp"
#include "files/tables.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

// In quotes only if need be, as not every program reads them.
void append_name(const std::string& name, std::string& text) {
  if (name.find_first_of(std::string_view("\"\n\r\0", 4)) != std::string::npos) {
    throw Error(
        fmt::format("BIF cannot hold the name {}. Change it, or write JSON.", in_quotes(name)));
  }
  const bool is_word = !name.empty() && std::ranges::none_of(name, bif::syntax.delimiters) &&
                       name.find("//") == std::string::npos && name.find("/*") == std::string::npos;
  text += is_word ? name : fmt::format("\"{}\"", name);
}

// Other programs do not take a number for the name of a variable.
void append_variable(const NamedGraph& named, Variable variable, std::string& text) {
  if (named.variable_names.empty()) {
    append_integer(variable, text += 'x');
  } else {
    append_name(named.variable_names[variable], text);
  }
}

void append_declaration(const NamedGraph& named, Variable variable, std::string& text) {
  const std::size_t states = named.graph.num_states(variable);
  append_variable(named, variable, text += "variable ");
  text += fmt::format(" {{\n  type discrete [ {} ] {{", states);
  for (State s = 0; s < states; ++s) {
    if (s > 0) text += ',';
    append_name(named.name(variable, s), text += space_before(s));
  }
  text += " };\n}\n";
}

void append_probability(const NamedGraph& named, std::size_t factor, std::string& text) {
  const auto [scope, table] = named.graph.factor(factor);
  const auto parents = scope.first(scope.size() - 1);
  const std::size_t width = named.graph.num_states(scope.back());
  append_variable(named, scope.back(), text += "probability ( ");
  if (!parents.empty()) text += " | ";
  append_list(parents, ", ", text, [&](Variable v) { append_variable(named, v, text); });
  text += " ) {\n";
  for (std::size_t start = 0; start < table.size(); start += width) {
    text += parents.empty() ? "  table" : "  (";
    std::size_t stride = table.size();
    append_list(parents, ", ", text, [&](Variable v) {
      const std::size_t states = named.graph.num_states(v);
      stride /= states;
      append_name(named.name(v, static_cast<State>(start / stride % states)), text);
    });
    if (!parents.empty()) text += ')';
    for (std::size_t k = 0; k < width; ++k) {
      append_weight(table[start + k], text += space_before(k));
      text += k + 1 < width ? "," : ";\n";
    }
  }
  text += "}\n";
}

double largest_row_error(const FactorGraph& graph) {
  double largest = 0;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    const std::size_t width = graph.num_states(scope.back());
    for (std::size_t start = 0; start < table.size(); start += width) {
      double sum = 0;
      for (const double log_weight : table.subspan(start, width)) sum += std::exp(log_weight);
      largest = std::max(largest, std::abs(sum - 1));
    }
  }
  return largest;
}

}  // namespace

Changes write_bif(const NamedGraph& named, TextWriter& writer) {
  if (const auto fault = find_network_fault(named)) {
    throw Error(
        fmt::format("BIF holds only Bayesian networks. With the last variable of each "
                    "factor as its child, {} Write UAI, .fg or JSON.",
                    fault->cause));
  }
  writer.write("network unknown {\n}\n");
  write_variables(named.graph, writer, [&](std::size_t v, std::string& text) {
    append_declaration(named, static_cast<Variable>(v), text);
  });
  write_factors(named.graph, writer,
                [&](std::size_t f, std::string& text) { append_probability(named, f, text); });

  Changes changes;
  if (named.variable_names.empty() && named.graph.num_variables() > 0) {
    changes.emplace_back("BIF needs names: the variables are x0, x1 and so on.");
  }
  if (const double error = largest_row_error(named.graph); error > bif::row_tolerance) {
    changes.push_back(fmt::format(
        "Rows miss 1 by up to {:.2g}. Reading BIF rescales them, which makes Z exactly 1.", error));
  }
  return changes;
}

}  // namespace sepset
