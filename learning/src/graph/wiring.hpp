#pragma once

#include <span>
#include <vector>

#include "graph/tables.hpp"
#include "sepset/inference/graph_structure.hpp"

namespace sepset::crf {

// Connects a graph's potentials, which are linear in the weights, to the scores that inference
// reads. Those are the potentials, with -inf for what is forbidden, and then a table for each tied
// matrix. The structure's factors are the joint ones. Graphs of equal signature share a Wiring.
class Wiring {
 public:
  struct Table {
    const GroupLayout* group;
    std::size_t matrix;  // Where it begins in the potentials,
    std::size_t offset;  // and in the scores.
    std::size_t num_factors = 0;
  };

  // The layout must outlive it.
  Wiring(const GraphSchema& schema, const SchemaLayout& layout, const GraphExamples& examples,
         std::size_t graph, const GraphTables& tables);

  [[nodiscard]] const GraphStructure& structure() const { return structure_; }
  [[nodiscard]] std::span<const Table> tables() const { return tables_; }
  [[nodiscard]] std::size_t num_potentials() const { return num_potentials_; }
  [[nodiscard]] std::size_t num_scores() const { return num_scores_; }
  [[nodiscard]] std::span<const std::uint32_t> forbidden_scores() const { return forbidden_; }

  // The potential behind the score that the labels select for a joint factor.
  [[nodiscard]] std::uint32_t selected(std::size_t factor, std::span<const State> labels) const;
  // Appends those of each variable and each joint factor.
  void select(std::span<const State> labels, std::vector<std::uint32_t>& potentials) const;

  // The result lies in `workspace`, unless it is the potentials themselves.
  template <class T>
  std::span<const T> scores(std::span<const T> potentials, Buffer<T>& workspace) const;
  // The adjoint of that: turns a gradient by the scores into one by the potentials.
  template <class T>
  void fold(std::span<const T> by_scores, std::span<T> by_potentials) const;

  // Leaves each variable only its label, unless that is hidden_state.
  template <class T>
  void clamp(std::span<const State> labels, std::span<T> scores) const;

 private:
  GraphShape lay_out(const GraphSchema& schema, const SchemaLayout& layout,
                     const GraphExamples& examples, std::size_t graph, const GraphTables& tables);
  // Calls visit(score, potential) for each entry of the tied tables.
  void for_each_tied(auto visit) const;

  std::size_t num_potentials_ = 0;
  std::size_t num_scores_ = 0;
  std::vector<Table> tables_;
  std::vector<std::uint32_t> table_of_;  // Each joint factor's.
  std::vector<std::uint32_t> forbidden_;
  GraphStructure structure_;  // Last, since lay_out() sets the others.
};

}  // namespace sepset::crf
