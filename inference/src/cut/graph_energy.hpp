#pragma once

#include <vector>

#include "cut/topology.hpp"
#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset::cut {

// A graph of factors over at most two variables, as costs: minus the log-potentials. The factors of
// a variable, or of a pair, are summed. A state that a variable lacks costs +inf.
class GraphEnergy {
 public:
  // Throws NoGraphCut for a larger factor. `graph` must outlive this.
  explicit GraphEnergy(const FactorGraph& graph, const Evidence& evidence = {});

  [[nodiscard]] const Adjacency& topology() const { return topology_; }
  [[nodiscard]] std::size_t num_labels() const { return num_labels_; }
  [[nodiscard]] std::size_t num_labels(Node node) const { return unary_[node].size(); }
  [[nodiscard]] bool forbids_pairs() const { return forbids_pairs_; }

  [[nodiscard]] double unary(Node node, State label) const {
    return label < unary_[node].size() ? unary_[node][label] : unlimited;
  }
  // For states that the two variables have; `a` is the lower one's.
  [[nodiscard]] double pair(std::ptrdiff_t edge, State a, State b) const {
    const Table& table = tables_[edge];
    return -table.log_potentials[std::size_t{a} * table.lower_step +
                                 std::size_t{b} * table.upper_step];
  }

 private:
  struct Table {
    const double* log_potentials;
    std::uint32_t lower_step;
    std::uint32_t upper_step;
  };

  void read_unary(const FactorGraph& graph, const Evidence& evidence);
  std::vector<Adjacency::Edge> read_pairs(const FactorGraph& graph);

  std::size_t num_labels_ = 0;
  bool forbids_pairs_ = false;
  Ragged<double> unary_;
  std::vector<Table> tables_;
  std::vector<std::vector<double>> sums_;  // Of the factors that share a pair.
  Adjacency topology_;
};

}  // namespace sepset::cut
