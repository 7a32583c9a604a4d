#pragma once

#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset::map {

// Cuts a network down to one of low width. It eliminates the variable with the smallest clique,
// and whenever even that is too large, leaves one of its neighbours out.
class Cutset {
 public:
  struct Node {
    float bits;        // log2 of the number of states.
    float reluctance;  // The higher, the sooner it is left out.
  };
  struct Result {
    std::vector<Variable> order;  // Eliminates the variables that are kept.
    double entries = 0;           // Of its cliques.
  };

  // No clique has more than `most_bits`, unless it is one variable.
  [[nodiscard]] Result cut(const Ragged<Variable>& neighbours, std::span<const Node> nodes,
                           float most_bits);

 private:
  void enqueue(Variable v);
  Variable smallest_clique();
  void tidy(Variable v);
  void remove(Variable v);
  void join(std::span<const Variable> clique);

  std::span<const Node> nodes_;
  std::vector<std::vector<Variable>> neighbours_;  // Those that are gone stay until tidy().
  std::vector<float> clique_bits_;
  std::vector<std::uint8_t> is_gone_;
  std::vector<std::uint32_t> marks_;
  std::uint32_t mark_ = 0;
  // Variables by their clique's bits, in halves. Entries that are out of date stay until met.
  std::vector<std::vector<Variable>> buckets_;
  std::size_t lowest_bucket_ = 0;
};

}  // namespace sepset::map
