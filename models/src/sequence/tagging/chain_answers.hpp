#pragma once

#include "sepset/models/sequence/tagger.hpp"

// For decoders whose labels form a chain, or do so once the rest of the graph is summed out.
namespace sepset {

// Allows all unless the labels have a scheme and the options ask for well-formed spans.
[[nodiscard]] AllowedTransitions well_formed_transitions(const StringTable& labels,
                                                         SpanScheme scheme,
                                                         const TagOptions& options);

// These two query the chain that the solver has loaded.
[[nodiscard]] std::vector<double> marginals_of(ChainSolver<float>& solver);
[[nodiscard]] std::vector<ScoredSpan> scored_spans(ChainSolver<float>& solver,
                                                   const SpanLabels& labels, const Path& path);

}  // namespace sepset
