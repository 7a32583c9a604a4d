#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset {

// Where a graph's log-potentials lie in a flat array that is made of rows of `stride` numbers.
//
// Row v holds the scores of variable v. A factor's table has a row for each joint state of all but
// its last variable, in the usual order, and the states of the last lie along the rows. Whatever
// follows the last state of a row is ignored. Factors of one shape may share a table; otherwise
// tables must not overlap.
struct GraphShape {
  std::size_t stride = 0;  // A padded() size, and no less than any number of states.
  std::vector<State> num_states;
  Ragged<Variable> scopes;           // Of one variable or more.
  std::vector<std::size_t> offsets;  // Of each factor's table in the array: a multiple of `stride`.

  void add_factor(ListView<Variable> scope, std::size_t offset);
};

// What exact inference would take.
struct StructureCost {
  std::size_t width = 0;  // The most variables in a clique, less one.
  double bytes = 0;
  double seconds = 0;  // A rough forecast for the marginals, which is the same on every machine.
};

namespace reusable {
class Compiled;
}

// A graph without its potentials, compiled for GraphSolver. It is immutable, threads may share it,
// and copies share their memory. What only some methods need is compiled when one first asks.
class GraphStructure {
 public:
  // Throws if a scope names a missing variable or one twice, or if the tables are misplaced.
  explicit GraphStructure(const GraphShape& shape);

  [[nodiscard]] std::size_t stride() const;
  [[nodiscard]] std::size_t num_variables() const;
  [[nodiscard]] std::size_t num_states(Variable v) const;
  [[nodiscard]] std::size_t num_factors() const;
  [[nodiscard]] std::span<const Variable> scope(std::size_t factor) const;
  [[nodiscard]] std::size_t offset(std::size_t factor) const;
  // Where the last row in use ends. An array may be longer.
  [[nodiscard]] std::size_t num_potentials() const;

  [[nodiscard]] bool is_forest() const;
  // Takes no time on a forest. Otherwise the first call makes a short search for an order.
  [[nodiscard]] StructureCost exact_cost() const;

  // The place in the array that the assignment selects for that factor.
  [[nodiscard]] std::size_t entry(std::size_t factor, std::span<const State> assignment) const;
  // The sum of the potentials that it selects. T is float or double.
  template <class T>
  [[nodiscard]] double log_score(std::span<const T> potentials,
                                 std::span<const State> assignment) const;
  // For the other engines. Factor f keeps its number, and a factor for each variable follows.
  template <class T>
  [[nodiscard]] FactorGraph to_factor_graph(std::span<const T> potentials) const;

  [[nodiscard]] const reusable::Compiled& compiled() const { return *compiled_; }

 private:
  std::shared_ptr<const reusable::Compiled> compiled_;
};

}  // namespace sepset
