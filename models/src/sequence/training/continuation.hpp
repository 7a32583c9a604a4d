#pragma once

#include "training/training_data.hpp"

namespace sepset {

// The model's weights, numbered for a featurizer and labels that have grown out of its own. A
// group keeps the labels that it has.
[[nodiscard]] LearntWeights renumbered_weights(const SequenceModel& model, const Featurizer& grown,
                                               std::size_t num_labels);

// The model's, unless the new data have spans that do not follow it.
[[nodiscard]] SpanScheme continued_scheme(const SequenceModel& model, const StringTable& labels,
                                          const Labelling& labelling,
                                          std::span<const std::size_t> starts);

// The model's, in which a new label may go anywhere.
[[nodiscard]] AllowedTransitions continued_topology(const SequenceModel& model,
                                                    std::size_t num_labels);

}  // namespace sepset
