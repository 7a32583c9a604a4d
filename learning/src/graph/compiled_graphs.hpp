#pragma once

#include <memory>
#include <vector>

#include "graph/pieces.hpp"
#include "graph/selection.hpp"

namespace sepset::crf {

// Checked examples in the form that training reads.
struct CompiledGraphs {
  // Throws the first fault of the examples, by name.
  CompiledGraphs(const GraphSchema& schema, const GraphExamples& examples,
                 const GraphTrainingOptions& options);
  CompiledGraphs(const CompiledGraphs&) = delete;  // Its parts point to one another.
  CompiledGraphs& operator=(const CompiledGraphs&) = delete;
  ~CompiledGraphs() = default;

  SchemaLayout layout;
  Selection selection;
  FeatureMap features;  // With an example for each graph.
  std::vector<std::unique_ptr<const Wiring>> wirings;
  std::vector<Piece> pieces;
  std::size_t exact_graphs = 0;
};

// The exact loss takes a hundred passes or so, and is refused if one over a graph takes longer.
inline constexpr double most_exact_seconds = 5;

// Whether exact inference takes under so many seconds, or no longer than loopy BP would.
[[nodiscard]] bool is_cheap(const GraphStructure& structure, double seconds);

}  // namespace sepset::crf
