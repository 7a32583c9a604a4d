#pragma once

#include <optional>
#include <vector>

#include "sepset/learning/contexts/label_contexts.hpp"
#include "sepset/models/sequence/model.hpp"

// A model keeps each table of its LabelContexts, but the first, as a group of weights. The names of
// the groups' labels say what the shape was.
namespace sepset {

// Spans, as they are scored, if the labels mark spans; a token outside is a segment of its own.
// Otherwise, runs of equal labels. The longest lengths are left to the caller.
[[nodiscard]] Segmentation segmentation_of(const StringTable& labels);

// Without weights or attributes.
[[nodiscard]] std::vector<WeightGroup> groups_for(const LabelContexts& contexts,
                                                  const StringTable& labels);

// Nothing if the model's groups are not such as groups_for() gives.
[[nodiscard]] std::optional<ContextShape> shape_of(const SequenceModel& model);

}  // namespace sepset
