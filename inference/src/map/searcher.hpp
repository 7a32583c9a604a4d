#pragma once

#include <optional>
#include <vector>

#include "map/annealer.hpp"
#include "map/region_solver.hpp"

namespace sepset::map {

// One thread's search. It makes new local maxima, and fuses them with one another in a knockout
// (Zintchenko, Hastings and Troyer, 2015), so the longer it runs the better the rivals that the
// best assignment meets.
class Searcher {
 public:
  Searcher(const Landscape& landscape, const Couplings& couplings, const Deadline& deadline,
           std::uint64_t seed);

  // Improves the assignment, which may be forbidden, for at least that many steps. Returns whether
  // it has been proved the best.
  bool run(Assignment& best, double steps);

  [[nodiscard]] double steps() const { return annealer_.steps() + solver_.steps() + other_steps_; }

 private:
  [[nodiscard]] std::optional<Assignment> annealed(Assignment assignment);
  [[nodiscard]] Assignment shaken(Assignment assignment);
  void enter(Assignment candidate, Assignment& best);
  void fuse(Assignment& assignment, Assignment rival);
  void polish(Assignment& assignment, float bits);
  void pass(Assignment& assignment, const Move& move);
  [[nodiscard]] float usual_bits() const;

  const Landscape& landscape_;
  const FactorGraph& graph_;
  const Deadline& deadline_;
  Random random_;
  Annealer annealer_;
  RegionSolver solver_;
  std::vector<std::optional<Assignment>> winners_;  // Entry k has come through k rounds.
  double margin_ = 0;
  double other_steps_ = 0;
  double deep_steps_ = 0;
  std::size_t candidates_ = 0;
  bool has_many_states_ = false;
  bool is_solved_ = false;
};

}  // namespace sepset::map
