#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset {

// The states that the zeros of a graph leave open. A state is dropped once some factor forbids all
// of its open entries (generalised arc consistency; Mackworth, 1977). The graph must outlive this.
class Domains {
 public:
  // Propagates the evidence and the graph's own zeros.
  explicit Domains(const FactorGraph& graph, const Evidence& evidence = {});

  // False once a variable has no state left, which proves that Z is 0.
  [[nodiscard]] bool consistent() const { return consistent_; }
  // The factor that took that last state, if one did.
  [[nodiscard]] std::optional<std::size_t> conflict() const { return conflict_; }

  [[nodiscard]] bool allows(Variable v, State state) const { return open_[v][state] != 0; }
  [[nodiscard]] std::size_t count(Variable v) const { return counts_[v]; }
  [[nodiscard]] State first(Variable v) const;
  // Those of the variable's factors that have a zero.
  [[nodiscard]] std::span<const std::uint32_t> constraints(Variable v) const {
    return constraints_[v];
  }

  // Each propagates, and returns consistent().
  bool assign(Variable v, State state);
  bool remove(Variable v, State state);

  // What has been dropped, oldest first. undo(n) goes back to when there were n.
  struct Removal {
    Variable variable;
    State state;
  };
  [[nodiscard]] std::span<const Removal> trail() const { return trail_; }
  void undo(std::size_t removals);

 private:
  void drop(Variable v, State state);
  void drop_others(Variable v, State kept);
  bool propagate();
  void revise(std::size_t factor);
  bool find_supports(const FactorGraph::Factor& factor, std::size_t depth, std::size_t entry);

  const FactorGraph* graph_;
  Ragged<std::uint8_t> open_;
  std::vector<State> counts_;
  Ragged<std::uint32_t> constraints_;
  std::vector<Removal> trail_;
  std::vector<std::uint32_t> queue_;
  std::vector<std::uint8_t> queued_;
  std::vector<std::uint8_t> supported_;  // Laid out like open_.
  std::size_t unsupported_ = 0;
  bool consistent_ = true;
  std::optional<std::size_t> conflict_;
};

}  // namespace sepset
