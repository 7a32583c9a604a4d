#pragma once

#include <optional>
#include <span>

#include "sepset/graph/evidence.hpp"
#include "sepset/inference/results.hpp"

namespace sepset::local {

// Turns places in a table into places in the table with one more, fastest, variable, of which only
// the `open` states are listed.
void extend_entries(std::vector<std::size_t>& entries, std::size_t num_states,
                    std::span<const State> open);

// A graph cut down to the states that its evidence and zeros leave open, with the same Z. Variables
// and factors keep their numbers, but a variable with one state left is in no scope, and each
// likelihood is one more factor. Every state then has an allowed entry in each of its factors, so
// no message of belief propagation is ever 0.
class OpenGraph {
 public:
  // Throws Impossible if no state of some variable is left. If there is nothing to cut, nothing is
  // copied; the original must outlive this.
  OpenGraph(const FactorGraph& original, const Evidence& evidence);

  [[nodiscard]] const FactorGraph& graph() const { return cut_ ? *cut_ : *original_; }
  [[nodiscard]] const FactorGraph& original() const { return *original_; }
  [[nodiscard]] bool is_cut() const { return cut_.has_value(); }
  [[nodiscard]] State original_state(Variable v, State state) const {
    return cut_ ? states_[v][state] : state;
  }

  // From the terms of graph() to those of original().
  [[nodiscard]] Assignment original_assignment(Assignment assignment) const;
  [[nodiscard]] Marginals original_variable_rows(Marginals rows) const;
  [[nodiscard]] Marginals original_factor_rows(Marginals rows) const;

 private:
  void cut(const Evidence& evidence);
  // Where the open entries lie in the table of an original factor.
  void list_entries(std::span<const Variable> scope, std::vector<std::size_t>& entries) const;

  const FactorGraph* original_;
  std::optional<FactorGraph> cut_;
  Ragged<State> states_;
};

}  // namespace sepset::local
