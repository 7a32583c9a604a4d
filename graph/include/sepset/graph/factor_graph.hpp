#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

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

  Variable add_variable(std::size_t num_states);
  Table add_table(std::span<const double> log_potentials);

  // Each returns the index of the new factor.
  std::size_t add_factor(const std::vector<Variable>& scope, Table table);
  std::size_t add_factor(const std::vector<Variable>& scope,
                         const std::vector<double>& log_potentials);

  [[nodiscard]] std::size_t num_variables() const { return num_states_.size(); }
  [[nodiscard]] std::size_t num_factors() const { return factor_tables_.size(); }
  [[nodiscard]] std::size_t num_states(Variable variable) const { return num_states_[variable]; }
  [[nodiscard]] Factor factor(std::size_t index) const;

  // Where the assignment falls in that factor's table.
  [[nodiscard]] std::size_t entry(std::size_t factor, std::span<const State> assignment) const;

  // Sum_f table_f(assignment), which is log p(assignment) + log Z.
  [[nodiscard]] double log_score(std::span<const State> assignment) const;

 private:
  [[nodiscard]] std::span<const double> table(Table id) const;
  void check_scope(std::span<const Variable> scope, std::size_t table_size) const;

  std::vector<State> num_states_;
  std::vector<double> log_potentials_;
  std::vector<std::size_t> table_starts_ = {0};
  std::vector<Variable> scopes_;
  std::vector<std::size_t> scope_starts_ = {0};
  std::vector<Table> factor_tables_;
};

}  // namespace sepset
