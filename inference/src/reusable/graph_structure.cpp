#include "sepset/inference/graph_structure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reusable/compiled.hpp"
#include "sepset/graph/structure/elimination.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// fill(table, entries) sets each distinct table, and each variable's row.
FactorGraph assemble(const reusable::Compiled& compiled, auto fill) {
  const std::size_t num_variables = compiled.num_states.size();
  FactorGraph::Sizes sizes{.variables = num_variables,
                           .factors = compiled.num_factors() + num_variables,
                           .scope_entries = 2 * compiled.num_factors() + num_variables};
  for (const auto& table : compiled.tables) {
    sizes.table_entries += std::size_t{table.rows} * table.columns;
  }
  for (const State states : compiled.num_states) sizes.table_entries += states;
  FactorGraph graph;
  graph.reserve(sizes);
  const auto add_table = [&](const reusable::Compiled::Table& table) {
    return graph.add_table(std::size_t{table.rows} * table.columns,
                           [&](std::span<double> entries) { fill(table, entries); });
  };

  for (const State states : compiled.num_states) graph.add_variable(states);
  std::vector<std::optional<FactorGraph::Table>> added(compiled.tables.size());
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    auto& table = added[compiled.table_number(f)];
    if (!table) table = add_table(compiled.table(f));
    graph.add_factor(compiled.scope(f), *table);
  }
  for (Variable v = 0; v < num_variables; ++v) {
    graph.add_factor({v}, add_table({v * compiled.stride, 1, compiled.num_states[v]}));
  }
  return graph;
}

double total_entries(const reusable::Compiled& compiled) {
  double entries = 0;
  for (const State states : compiled.num_states) entries += states;
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    entries += static_cast<double>(compiled.table(f).rows) * compiled.table(f).columns;
  }
  return entries;
}

// Each factor is multiplied into the clique of its first variable to go. Counts those products.
double total_products(const reusable::Compiled& compiled, const FactorGraph& graph,
                      const EliminationOrder& order) {
  constexpr double hopeless = 1e15;  // Listing such cliques takes long, and would change no choice.
  if (order.total_tables > hopeless) return order.total_tables;
  const Ragged<Variable> cliques = elimination_cliques(graph, order.variables);
  std::vector<std::size_t> positions(cliques.size());
  std::vector<double> sizes(cliques.size(), 1);
  for (std::size_t k = 0; k < cliques.size(); ++k) {
    positions[order.variables[k]] = k;
    for (const Variable v : cliques[k]) sizes[k] *= compiled.num_states[v];
  }
  double products = 0;
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    const auto position = [&](Variable v) { return positions[v]; };
    products += sizes[position(std::ranges::min(compiled.scope(f), {}, position))];
  }
  return products;
}

}  // namespace

const reusable::Elimination& reusable::elimination_of(const GraphStructure& structure) {
  const Compiled& compiled = structure.compiled();
  return compiled.elimination.get([&] {
    const FactorGraph graph = assemble(
        compiled, [](const auto& /*table*/, auto entries) { std::ranges::fill(entries, 0); });
    EliminationOrder order = find_elimination_order(
        graph, {.steps_per_entry = 1, .max_steps = 1e7, .budget = {.threads = 1}});
    const double entries = total_entries(compiled);
    const double nanoseconds = 700 * static_cast<double>(graph.num_factors()) + 10 * entries +
                               0.4 * order.total_tables +
                               0.3 * total_products(compiled, graph, order);
    const StructureCost cost{.width = order.width,
                             .bytes = sizeof(double) * (2 * order.largest_table + 5 * entries),
                             .seconds = 1e-9 * nanoseconds};
    return Elimination{std::move(order.variables), cost};
  });
}

void GraphShape::add_factor(ListView<Variable> scope, std::size_t offset) {
  scopes.add_row(scope);
  offsets.push_back(offset);
}

GraphStructure::GraphStructure(const GraphShape& shape)
    : compiled_(std::make_shared<const reusable::Compiled>(shape)) {}

std::size_t GraphStructure::stride() const { return compiled_->stride; }
std::size_t GraphStructure::num_variables() const { return compiled_->num_states.size(); }
std::size_t GraphStructure::num_states(Variable v) const { return compiled_->num_states[v]; }
std::size_t GraphStructure::num_factors() const { return compiled_->num_factors(); }
std::size_t GraphStructure::num_potentials() const { return compiled_->num_potentials; }
bool GraphStructure::is_forest() const { return compiled_->is_forest; }

std::span<const Variable> GraphStructure::scope(std::size_t factor) const {
  return compiled_->scope(factor);
}

std::size_t GraphStructure::offset(std::size_t factor) const {
  return compiled_->table(factor).offset;
}

StructureCost GraphStructure::exact_cost() const {
  if (!is_forest()) return reusable::elimination_of(*this).cost;
  StructureCost cost;
  for (std::size_t f = 0; f < num_factors(); ++f) {
    cost.width = std::max(cost.width, scope(f).size() - 1);
  }
  const auto parts = static_cast<double>(num_variables() + num_factors());
  const double entries = total_entries(*compiled_);
  cost.bytes = sizeof(double) * 4 * (static_cast<double>(num_potentials()) + parts * stride());
  cost.seconds = 1e-9 * (cost.width <= 1 ? 25 * parts + 0.06 * entries : 300 * parts + 8 * entries);
  return cost;
}

std::size_t GraphStructure::entry(std::size_t factor, std::span<const State> assignment) const {
  return compiled_->entry(factor, assignment);
}

template <class T>
double GraphStructure::log_score(std::span<const T> potentials,
                                 std::span<const State> assignment) const {
  compiled_->check_length(potentials.size());
  if (!std::ranges::equal(assignment, compiled_->num_states, std::less())) {
    throw Error(fmt::format("the assignment must give each of the {} variables one of its states.",
                            num_variables()));
  }
  double score = 0;
  for (Variable v = 0; v < num_variables(); ++v) score += potentials[v * stride() + assignment[v]];
  for (std::size_t f = 0; f < num_factors(); ++f) score += potentials[entry(f, assignment)];
  return score;
}

template <class T>
FactorGraph GraphStructure::to_factor_graph(std::span<const T> potentials) const {
  compiled_->check_length(potentials.size());
  return assemble(*compiled_, [&](const auto& table, std::span<double> entries) {
    for (std::size_t row = 0; row < table.rows; ++row) {
      std::copy_n(&potentials[table.offset + row * stride()], table.columns,
                  &entries[row * table.columns]);
    }
  });
}

template double GraphStructure::log_score(std::span<const float>, std::span<const State>) const;
template double GraphStructure::log_score(std::span<const double>, std::span<const State>) const;
template FactorGraph GraphStructure::to_factor_graph(std::span<const float>) const;
template FactorGraph GraphStructure::to_factor_graph(std::span<const double>) const;

}  // namespace sepset
