#pragma once

#include <optional>
#include <vector>

#include "map/annealer.hpp"
#include "map/region_solver.hpp"

namespace sepset::map {

inline constexpr std::size_t usual_region = 2048;  // Variables.
inline constexpr int most_passes = 4;              // To polish one assignment.

// One thread's part of the search. No method lowers the score of `best`, and each returns soon
// after the deadline.
class Searcher {
 public:
  // `bytes` is the memory for its exact solver.
  Searcher(const Landscape& landscape, const Couplings& couplings, const Deadline& deadline,
           double bytes, std::uint64_t seed);

  // Anneals a copy, and keeps those of its changes that pay. `best` may be forbidden.
  void anneal(Assignment& best);

  // Solves narrow subgraphs of every `stride`th region. They get wider as the search goes on.
  void deepen(Assignment& best, const Ragged<Variable>& regions, std::size_t first,
              std::size_t stride);

  // Makes new local maxima for at least that many steps. They are fused with one another in a
  // knockout (Zintchenko, Hastings and Troyer, 2015), so `best` meets ever stronger rivals.
  void explore(Assignment& best, double steps);

  [[nodiscard]] double steps() const { return annealer_.steps() + solver_.steps() + other_steps_; }
  // Whether the whole graph has been solved exactly.
  [[nodiscard]] bool is_solved() const { return is_solved_; }

 private:
  [[nodiscard]] std::optional<Assignment> propose(const Assignment& best, bool anneals,
                                                  bool is_fresh);
  [[nodiscard]] std::optional<Assignment> annealed(Assignment assignment, double hot);
  [[nodiscard]] std::optional<Assignment> relaxed(double noise);
  [[nodiscard]] Assignment random_assignment();
  void enter(Assignment candidate, Assignment& best);
  void fuse(Assignment& assignment, const Assignment& rival);
  void polish(Assignment& assignment);
  void expand(Assignment& assignment);
  void pass(Assignment& assignment, const Move& move);
  void improve(Assignment& assignment, std::span<const Variable> region, const Move& move);

  const Landscape& landscape_;
  const FactorGraph& graph_;
  const Deadline& deadline_;
  Random random_;
  Annealer annealer_;
  RegionSolver solver_;
  float most_bits_;
  float usual_bits_;
  bool can_relax_;
  // Of the latest fresh start of each kind, once polished. One that is untried counts as the
  // better.
  double relaxed_score_;
  double annealed_score_ = unlimited;
  std::vector<Assignment> winners_;  // Entry k is empty, or has come through k rounds.
  double other_steps_ = 0;
  bool is_solved_ = false;
};

}  // namespace sepset::map
