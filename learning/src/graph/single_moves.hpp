#pragma once

#include "sepset/learning/graph/examples.hpp"

namespace sepset::crf {

// Whether changes of one variable at a time surely lead from each allowed labelling of a checked
// graph to every other. If not, its conditionals do not determine the field: pseudo-likelihood is
// inconsistent, and a Gibbs chain stays where it began.
[[nodiscard]] bool single_moves_connect(const GraphSchema& schema, const GraphExamples& examples,
                                        std::size_t graph);

// Seconds for a pass of the exact loss, where pseudo-likelihood cannot take its place.
inline constexpr double seconds_of_a_needed_pass = 0.5;

}  // namespace sepset::crf
