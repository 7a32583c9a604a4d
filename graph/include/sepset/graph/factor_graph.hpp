#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sepset/graph/support/list_view.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {

using Variable = std::uint32_t;
using State = std::uint32_t;
using Assignment = std::vector<State>;  // A state for each variable.

// The log-potential of what cannot happen. It is legal wherever a log-potential is.
inline constexpr double forbidden = -std::numeric_limits<double>::infinity();

// A Markov random field: p(x) = exp(Sum_f table_f(x[scope_f])) / Z.
class FactorGraph {
 public:
  // Names a table that several factors share.
  enum class Table : std::size_t {};

  // A view, valid until the graph changes.
  struct Factor {
    std::span<const Variable> scope;
    std::span<const double> log_potentials;  // The last variable of the scope runs fastest.
  };

  // Totals over the whole graph.
  struct Sizes {
    std::size_t variables = 0;
    std::size_t factors = 0;
    std::size_t scope_entries = 0;
    std::size_t table_entries = 0;
  };
  // Saves a large graph from being moved as it grows.
  void reserve(const Sizes& sizes);

  Variable add_variable(std::size_t num_states);
  Table add_table(std::span<const double> log_potentials);

  // A table written in place: fill(std::span<double>) must set all `size` log-potentials.
  template <class Fill>
  Table add_table(std::size_t size, Fill&& fill) {
    log_potentials_.resize(table_starts_.back() + size);
    fill(std::span(log_potentials_).last(size));
    return close_table();
  }

  // Each returns the index of the new factor. The arguments must not be views of this graph.
  std::size_t add_factor(ListView<Variable> scope, Table table);
  std::size_t add_factor(ListView<Variable> scope, ListView<double> log_potentials);

  [[nodiscard]] std::size_t num_variables() const { return num_states_.size(); }
  [[nodiscard]] std::size_t num_factors() const { return factor_tables_.size(); }
  [[nodiscard]] std::size_t num_states(Variable variable) const { return num_states_[variable]; }
  [[nodiscard]] Factor factor(std::size_t index) const {
    return {
        .scope = {scopes_.data() + scope_starts_[index], scopes_.data() + scope_starts_[index + 1]},
        .log_potentials = table(factor_tables_[index])};
  }

  // Where the assignment falls in that factor's table.
  [[nodiscard]] std::size_t entry(std::size_t factor, std::span<const State> assignment) const;

  // Sum_f table_f(assignment), which is log p(assignment) + log Z.
  [[nodiscard]] double log_score(std::span<const State> assignment) const;

 private:
  [[nodiscard]] std::span<const double> table(Table id) const {
    const auto index = static_cast<std::size_t>(id);
    return {log_potentials_.data() + table_starts_[index],
            log_potentials_.data() + table_starts_[index + 1]};
  }
  Table close_table();
  void check_scope(std::span<const Variable> scope, std::size_t table_size) const;

  Buffer<State> num_states_;
  Buffer<double> log_potentials_;
  Buffer<std::size_t> table_starts_ = {0};
  Buffer<Variable> scopes_;
  Buffer<std::size_t> scope_starts_ = {0};
  Buffer<Table> factor_tables_;
};

}  // namespace sepset
