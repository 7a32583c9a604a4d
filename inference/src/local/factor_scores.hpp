#pragma once

#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"

namespace sepset::local {

enum class Semiring { sum_product, max_product };

// One factor's table plus the log messages into it. This is the plain arithmetic on logs, for work
// that is done once, and for what the vector kernels would lose to underflow.
class FactorScores {
 public:
  explicit FactorScores(const FactorGraph& graph) : graph_(graph) {}

  // Starts from (table - shift) / weight.
  void reset(std::size_t factor, double weight = 1, double shift = 0);
  // Adds a log message from a variable of the scope.
  void add(Variable v, std::span<const double> message);

  // The log of the sum, or the maximum, for each state of v. It is valid until the next call.
  [[nodiscard]] std::span<const double> project(Variable v, Semiring semiring);
  // The normalised exponentials.
  void to_probabilities(std::span<double> probabilities) const;

 private:
  void for_each_entry(Variable v, auto visit);

  const FactorGraph& graph_;
  std::span<const Variable> scope_;
  std::vector<double> scores_;
  std::vector<double> peaks_;
  std::vector<double> sums_;
};

}  // namespace sepset::local
