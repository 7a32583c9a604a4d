#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

using Label = State;
using Path = std::vector<Label>;

// A chain of variables with the same labels, as a view of the caller's memory.
//
//   score(y) = start(y_0) + Sum_t state(t, y_t) + Sum_t transition(t, y_t, y_t+1) + end(y_last)
//
// Scores are log-potentials: finite or -inf.
template <class Scalar>
struct BasicChain {
  std::size_t length = 0;
  std::size_t num_labels = 0;
  std::span<const Scalar> states;         // [position][label]
  std::span<const Scalar> transitions;    // [from][to], or [position][from][to] for length - 1.
  std::span<const Scalar> start;          // [label], or empty.
  std::span<const Scalar> end;            // [label], or empty.
  std::span<const std::uint8_t> allowed;  // [position][label], 0 if forbidden; or empty.
  std::size_t stride = 0;  // From one row of states or transitions to the next; 0 if unpadded.

  [[nodiscard]] std::size_t row_size() const { return stride == 0 ? num_labels : stride; }
  [[nodiscard]] bool shares_transitions() const {
    return transitions.size() == num_labels * row_size();
  }

  // With the start and end scores and `allowed` folded in.
  [[nodiscard]] double state(std::size_t position, Label label) const;
  // From `position` to the next.
  [[nodiscard]] double transition(std::size_t position, Label from, Label to) const {
    const std::size_t matrix = shares_transitions() ? 0 : position;
    return transitions[(matrix * num_labels + from) * row_size() + to];
  }
  [[nodiscard]] double log_score(std::span<const Label> path) const;

  // Throws unless the sizes of the arrays fit together.
  void check_shape() const;
  // Throws unless these are labels of the chain, on positions that it has.
  void check_labels(std::size_t first_position, std::span<const Label> labels) const;
};

using Chain = BasicChain<double>;

// A chain that owns its scores.
struct ChainScores {
  std::size_t length = 0;
  std::size_t num_labels = 0;
  std::vector<double> states;
  std::vector<double> transitions;

  [[nodiscard]] Chain view() const { return {length, num_labels, states, transitions}; }
};

// Variable t is position t. Factor t holds its state scores, and factor length + t its transition.
[[nodiscard]] FactorGraph to_factor_graph(const Chain& chain);

// A factor graph laid out as a chain. Variables with fewer states get forbidden labels.
struct ChainEmbedding {
  std::vector<std::size_t> positions;  // Of each variable.
  ChainScores scores;

  // Where an entry of a two-variable factor's table falls among the transitions.
  [[nodiscard]] std::size_t transition_index(const FactorGraph& graph, std::size_t factor,
                                             std::size_t entry) const;
};

// Succeeds if the graph's Markov network is a path, or several, which are then joined end to end.
[[nodiscard]] std::optional<ChainEmbedding> as_chain(const FactorGraph& graph);

}  // namespace sepset
