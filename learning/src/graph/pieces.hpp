#pragma once

#include <algorithm>
#include <vector>

#include "graph/label_tally.hpp"
#include "graph/wiring.hpp"
#include "sepset/inference/graph_solver.hpp"
#include "sepset/learning/graph/training.hpp"

namespace sepset::crf {

[[nodiscard]] inline bool is_local(GraphLoss loss) {
  return loss == GraphLoss::pseudo_likelihood || loss == GraphLoss::piecewise;
}
[[nodiscard]] inline bool decodes(GraphLoss loss) {
  return loss == GraphLoss::perceptron || loss == GraphLoss::max_margin;
}
[[nodiscard]] inline bool has_hidden(std::span<const State> labels) {
  return std::ranges::find(labels, hidden_state) != labels.end();
}

// A variable whose label is to be predicted from its neighbours' in a labelling, and which stands
// for all in which they and it have the same states.
struct Site {
  Variable variable;
  std::uint32_t labelling;
  double share;
};

// One of the optimiser's examples: a graph, and those of its labellings whose losses are best
// computed together.
struct Piece {
  std::size_t graph = 0;
  const Wiring* wiring = nullptr;
  GraphLoss loss = GraphLoss::exact;
  GraphMethod method = GraphMethod::exact;
  double importance = 0;
  bool is_partial = false;      // Then each of its samples has hidden variables.
  std::vector<Sample> samples;  // Distinct ones, whose shares sum to 1.
  std::vector<Site> sites;  // For pseudo-likelihood, unless each variable of one sample is a site.
};

// Cuts a graph into pieces, which are copies of `whole` but for their labellings. A graph with one
// labelling is one piece. Unless single moves connect its labellings, `automatic` is never local.
void add_pieces(const Piece& whole, const GraphExamples& examples, bool is_connected,
                std::vector<Piece>& pieces);

}  // namespace sepset::crf
