// libDAI runs the first variable of a scope fastest, so its scopes are ours reversed.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "files/formats.hpp"
#include "files/tables.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr std::size_t max_label = std::numeric_limits<long long>::max();

class FgReader {
 public:
  explicit FgReader(Scanner& scanner) : scanner_(&scanner) {}

  NamedGraph read() && {
    for (auto left = scanner_->integer("the number of factors", 0, max_count); left > 0; --left) {
      read_table(read_scope());
    }
    scanner_->expect_end(
        "A table lists more entries than it says, or the factor count is too low.");
    const std::vector<Variable> variable_of = add_variables();
    for (Variable& id : scopes_.values()) id = variable_of[id];
    named_.graph.reserve({.factors = scopes_.size(), .scope_entries = scopes_.values().size()});
    for (std::size_t f = 0; f < scopes_.size(); ++f)
      named_.graph.add_factor(scopes_[f], tables_[f]);
    return std::move(named_);
  }

 private:
  struct Labelled {
    std::size_t label;
    std::size_t states = 0;
  };

  Variable read_label() {
    const std::size_t label = scanner_->integer("a variable's label", 0, max_label);
    const Variable id = ids_.intern({reinterpret_cast<const char*>(&label), sizeof label});
    if (id == seen_.size()) seen_.push_back({label});
    return id;
  }

  // Returns the size of the table.
  std::size_t read_scope() {
    const auto scope = scopes_.add_row(scanner_->integer("the length of a scope", 0, max_scope));
    for (Variable& id : std::views::reverse(scope)) id = read_label();
    if (const std::span<const Variable> ids = scope; find_repeat(ids) != ids.end()) {
      throw scanner_->error(
          fmt::format("the factor names variable {} twice.", seen_[*find_repeat(ids)].label));
    }
    double size = 1;
    for (const Variable id : std::views::reverse(scope)) {
      const std::size_t states = scanner_->integer("a domain size", 1, max_states);
      if (seen_[id].states != 0 && seen_[id].states != states) {
        throw scanner_->error(fmt::format("variable {} has {} states here, but {} before.",
                                          seen_[id].label, states, seen_[id].states));
      }
      seen_[id].states = states;
      size *= static_cast<double>(states);
    }
    return meter_.add(size, *scanner_);
  }

  void read_table(std::size_t size) {
    const std::size_t listed = scanner_->integer("the number of entries listed", 0, size);
    tables_.push_back(named_.graph.add_table(size, [&](std::span<double> table) {
      constexpr double unset = -forbidden;
      std::ranges::fill(table, unset);
      for (std::size_t k = 0; k < listed; ++k) {
        const std::size_t index = scanner_->integer("the index of an entry", 0, size - 1);
        if (table[index] != unset) {
          throw scanner_->error(fmt::format("entry {} is listed twice.", index));
        }
        table[index] = std::log(scanner_->weight());
      }
      std::ranges::replace(table, unset, forbidden);
    }));
  }

  // In the order of their labels. Returns the variable for each id.
  std::vector<Variable> add_variables() {
    std::vector<Variable> ids(seen_.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::sort(ids, {}, [&](Variable id) { return seen_[id].label; });
    const bool has_gaps = !ids.empty() && seen_[ids.back()].label >= ids.size();
    std::vector<Variable> variable_of(ids.size());
    for (const Variable id : ids) {
      variable_of[id] = named_.graph.add_variable(seen_[id].states);
      if (has_gaps) named_.variable_names.push_back(std::to_string(seen_[id].label));
    }
    return variable_of;
  }

  Scanner* scanner_;
  NamedGraph named_;
  TableMeter meter_;
  StringTable ids_;  // Numbers the labels in the order met.
  std::vector<Labelled> seen_;
  Ragged<Variable> scopes_;
  std::vector<FactorGraph::Table> tables_;
};

// Whether the names can serve as labels, and would come back in the same order.
bool are_rising_labels(std::span<const std::string> names) {
  long long previous = -1;
  return std::ranges::all_of(names, [&](const std::string& name) {
    const long long label = parse_integer(name).value_or(-1);
    return label > std::exchange(previous, label) && name == std::to_string(label);
  });
}

std::vector<Variable> variables_in_no_factor(const FactorGraph& graph) {
  std::vector<bool> used(graph.num_variables());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    for (const Variable variable : graph.factor(f).scope) used[variable] = true;
  }
  std::vector<Variable> unused;
  for (Variable v = 0; v < used.size(); ++v) {
    if (!used[v]) unused.push_back(v);
  }
  return unused;
}

}  // namespace

NamedGraph read_fg(Scanner& scanner) { return FgReader(scanner).read(); }

Changes write_fg(const NamedGraph& named, TextWriter& writer) {
  const FactorGraph& graph = named.graph;
  const bool keeps_names = are_rising_labels(named.variable_names);
  const auto append_factor = [&](const FactorGraph::Factor& factor, std::string& text) {
    const auto scope = std::views::reverse(factor.scope);
    const auto table = factor.log_potentials;
    append_integer(scope.size(), text += '\n');
    append_list(scope, " ", text += '\n',
                [&](Variable v) { text += keeps_names ? named.name(v) : std::to_string(v); });
    append_list(scope, " ", text += '\n',
                [&](Variable v) { append_integer(graph.num_states(v), text); });
    append_integer(table.size() - std::ranges::count(table, forbidden), text += '\n');
    for (std::size_t k = 0; k < table.size(); ++k) {
      if (table[k] == forbidden) continue;
      append_integer(k, text += '\n');
      append_weight(table[k], text += ' ');
    }
    text += '\n';
  };

  const std::vector<Variable> unused = variables_in_no_factor(graph);
  writer.write(fmt::format("{}\n", graph.num_factors() + unused.size()));
  write_factors(graph, writer,
                [&](std::size_t f, std::string& text) { append_factor(graph.factor(f), text); });
  const auto states = [&](std::size_t k) { return graph.num_states(unused[k]); };
  writer.write_each(unused.size(), states, [&](std::size_t k, std::string& text) {
    append_factor({std::span(unused).subspan(k, 1), std::vector(states(k), 0.0)}, text);
  });

  Changes changes;
  if (!keeps_names || !named.state_names.empty()) {
    changes.emplace_back(fmt::format(".fg has no names: {} are numbered from 0, in their order.",
                                     keeps_names ? "states" : "variables and states"));
  }
  if (named.directed) changes.emplace_back(".fg has no arcs: each table becomes a plain factor.");
  if (!unused.empty()) {
    changes.push_back(
        fmt::format(".fg lists no variables: the {} in no factor each get a table of "
                    "ones, which leaves Z as it is.",
                    unused.size()));
  }
  return changes;
}

}  // namespace sepset
