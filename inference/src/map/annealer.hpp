#pragma once

#include <vector>

#include "map/landscape.hpp"
#include "sepset/graph/support/budget.hpp"

namespace sepset::map {

// The factors of each variable, arranged for telling its neighbours that it has changed.
struct Couplings {
  explicit Couplings(const Landscape& landscape);

  // A factor of two binary variables, with no zeros. When one goes from 0 to 1, the other's log
  // odds gain `coupling`.
  struct Bond {
    std::size_t other_field;  // Where its scores start.
    double coupling;
  };
  // Any other factor of two variables with no zeros.
  struct Pair {
    const double* table;
    std::uint32_t own_stride;
    std::uint32_t other_stride;
    std::uint32_t other_field;
    std::uint32_t other_states;
  };
  Ragged<Bond> bonds;
  Ragged<Pair> pairs;
  Ragged<std::uint32_t> others;  // Of two variables or more.
  // What a zero counts as in each factor: below its other entries, but not out of reach.
  std::vector<double> floors;
  std::vector<double> gumbel_noise;
};

// Simulated annealing, one variable at a time. It keeps the score of each state given the rest, so
// only a change of state costs a visit to the factors. Its results may be forbidden.
class Annealer {
 public:
  Annealer(const Landscape& landscape, const Couplings& couplings, Random& random);

  // The median lead of a variable's state over its next best, which sets the scale of temperature.
  [[nodiscard]] double typical_margin(const Assignment& assignment);

  // Cools from `hot` for about that many steps, and then climbs to a local maximum.
  void anneal(Assignment& assignment, double hot, double steps, const Deadline& deadline);

  [[nodiscard]] double steps() const { return steps_; }

 private:
  void start(const Assignment& assignment);
  void add_factor(std::uint32_t factor, const Assignment& assignment, double sign,
                  Variable skipped);
  void change(Assignment& assignment, Variable v, State state);
  std::size_t sweep(Assignment& assignment, double temperature);

  const FactorGraph& graph_;
  const Couplings& couplings_;
  Random& random_;
  Ragged<double> fields_;
  double steps_ = 0;
};

}  // namespace sepset::map
