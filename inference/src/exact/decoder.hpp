#pragma once

#include "sepset/graph/support/random.hpp"
#include "tables/contraction.hpp"

namespace sepset {

// Builds several assignments at once, from the root of a tree of tables down.
class Decoder {
 public:
  Decoder(const FactorGraph& graph, std::size_t count, Random& random, const ThreadPool& pool);

  // Given the states of `known`, sets those of the other variables of a and b: the best in the
  // max semiring, and otherwise drawn in proportion to the product.
  void extend(Semiring semiring, Scope known, const Table& a, const Table& b);

  // That variable's state in each assignment.
  [[nodiscard]] std::span<State> states(Variable v) { return {&states_[v * count_], count_}; }
  [[nodiscard]] Assignment assignment(std::size_t index) const;

 private:
  struct Draw {
    std::size_t a_offset;
    std::size_t b_offset;
    double uniform;
    std::size_t index;

    auto operator<=>(const Draw&) const = default;
  };

  void choose(Semiring semiring, std::span<const Axis> free, const Table& a, const Table& b,
              std::span<const Draw> draws);

  const FactorGraph* graph_;
  std::size_t count_;
  Random* random_;
  const ThreadPool* pool_;
  std::vector<State> states_;
  std::vector<Draw> draws_;
  Axes axes_;
};

}  // namespace sepset
