#pragma once

#include <vector>

#include "map/cutset.hpp"
#include "map/landscape.hpp"
#include "sepset/graph/support/budget.hpp"

namespace sepset::map {

// Which states a step of large-neighbourhood search may choose among.
struct Move {
  float bits;                         // log2 of the largest table.
  const Assignment* rival = nullptr;  // If given, each variable keeps its state or takes this one.
  double noise = 0;                   // Each state's score first gains up to this much, at random.
};

// Large-neighbourhood search: frees a narrow subgraph, holds all else fixed, and solves it exactly.
class RegionSolver {
 public:
  RegionSolver(const Landscape& landscape, double bytes, Random& random);

  // The assignment must be allowed, and stays so. Returns how many variables were solved for, which
  // is 0 if time or memory ran out.
  std::size_t improve(Assignment& assignment, std::span<const Variable> region, const Move& move,
                      const Deadline& deadline);

  [[nodiscard]] double steps() const { return steps_; }

 private:
  static constexpr Variable fixed = ~Variable{0};

  void choose_free(std::span<const Variable> region, const Move& move);
  void choose_states(const Assignment& assignment, const Move& move);
  [[nodiscard]] FactorGraph subgraph(const Assignment& assignment, double noise);
  bool list_entries(std::span<const Variable> scope, const Assignment& assignment,
                    Variable visited);

  const Landscape& landscape_;
  const FactorGraph& graph_;
  std::size_t bytes_;
  Random& random_;
  Cutset cutset_;
  std::vector<Variable> free_;    // In the order of elimination.
  std::vector<Variable> places_;  // Of each variable, in free_.
  Ragged<State> states_;          // On offer to each free variable.
  std::vector<Variable> scope_;
  std::vector<std::size_t> entries_;
  double steps_ = 0;
};

}  // namespace sepset::map
