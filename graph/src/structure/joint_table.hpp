#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sepset/graph/structure/markov_properties.hpp"

namespace sepset {

// A small distribution, state by state. The last variable runs fastest.
class JointTable {
 public:
  // Throws if there are too many states or no possible one, or the tolerance is not valid.
  JointTable(const FactorGraph& graph, const MarkovOptions& options);

  // Throws unless the network is on the same variables.
  void check(const Network& network) const;
  // Throws if the time is up, or a stop was requested.
  void check_time() const;

  [[nodiscard]] std::span<const double> log_probabilities() const { return log_probabilities_; }
  [[nodiscard]] std::size_t size() const { return log_probabilities_.size(); }
  [[nodiscard]] bool positive() const;
  [[nodiscard]] Assignment assignment(std::size_t state) const;

  // Where each state falls in a table over `scope`. The last state falls on its last entry.
  [[nodiscard]] std::vector<std::uint32_t> entries(std::span<const Variable> scope) const;

  [[nodiscard]] bool is_independent(const Independence& statement) const;

 private:
  [[nodiscard]] std::size_t count_states(std::span<const Variable> scope) const;

  double tolerance_;
  Deadline deadline_;
  std::vector<std::size_t> num_states_;
  std::vector<double> log_probabilities_;
};

}  // namespace sepset
