#pragma once

#include <optional>
#include <vector>

#include "local/arrangements.hpp"
#include "once.hpp"
#include "pairwise/plan.hpp"
#include "sepset/inference/graph_structure.hpp"

namespace sepset::reusable {

struct Elimination {
  std::vector<Variable> order;
  StructureCost cost;
};

// What a GraphStructure holds.
class Compiled {
 public:
  struct Table {
    std::size_t offset;
    std::uint32_t rows;
    std::uint32_t columns;
  };

  explicit Compiled(const GraphShape& shape);

  [[nodiscard]] std::size_t num_factors() const { return factors_.size() - 1; }
  [[nodiscard]] std::span<const Variable> scope(std::size_t f) const {
    return {scopes_.data() + factors_[f].scope, scopes_.data() + factors_[f + 1].scope};
  }
  [[nodiscard]] std::uint32_t table_number(std::size_t f) const { return factors_[f].table; }
  [[nodiscard]] const Table& table(std::size_t f) const { return tables[factors_[f].table]; }
  [[nodiscard]] std::size_t entry(std::size_t f, std::span<const State> assignment) const {
    const std::span<const Variable> variables = scope(f);
    std::size_t row = 0;
    for (const Variable v : variables.first(variables.size() - 1)) {
      row = row * num_states[v] + assignment[v];
    }
    return table(f).offset + row * stride + assignment[variables.back()];
  }
  // Throws if an array of that many potentials is too short.
  void check_length(std::size_t length) const;

  std::size_t stride;
  std::size_t num_potentials;
  std::optional<pairwise::Plan> pairs;  // If no factor has more than two variables.
  bool is_forest = true;
  std::vector<State> num_states;
  std::vector<Table> tables;  // By rising offset.
  local::Arrangements arrangements;
  Once<Elimination> elimination;

 private:
  struct Factor {
    std::uint32_t scope;  // Where it starts.
    std::uint32_t table;
  };

  void find_tables(const GraphShape& shape);

  std::vector<Factor> factors_;  // And one for the end.
  std::vector<Variable> scopes_;
};

[[nodiscard]] const Elimination& elimination_of(const GraphStructure& structure);

}  // namespace sepset::reusable
