#pragma once

#include "graph/schema_layout.hpp"
#include "sepset/learning/graph/training.hpp"
#include "sepset/learning/row_placement.hpp"

namespace sepset::crf {

// Which weights exist, and where they stand.
struct Selection {
  RowPlacement placement;
  Buffer<float> feature_sizes;  // For each row, the root mean square of its feature's values.
  // For each group with a variable that is never labelled, the root mean square length of its
  // factors' features; for the others, 0.
  std::vector<double> latent_lengths;
};

// A feature gets a weight for each entry that it is seen with, and for every entry if it is seen on
// a factor with a hidden variable.
[[nodiscard]] Selection select_weights(const GraphSchema& schema, const SchemaLayout& layout,
                                       const GraphExamples& examples,
                                       const GraphTrainingOptions& options);

}  // namespace sepset::crf
