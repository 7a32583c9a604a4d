#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "sepset/graph/grid/unary_costs.hpp"
#include "sepset/models/image/image.hpp"

namespace sepset {

enum class ScoreKind {
  probabilities,
  logits,  // Or log-probabilities.
  costs,   // Minus those.
};
[[nodiscard]] std::string_view name_of(ScoreKind kind);

// What a classifier says of each label at each pixel. Copies share their memory.
struct ScoreMaps {
  ImageView values;  // A channel for each label.
  ScoreKind kind = ScoreKind::logits;
  ChannelOrder order = ChannelOrder::last;  // As in the file.
  std::shared_ptr<const void> owner;        // Of the values.

  [[nodiscard]] UnaryCosts unary() const;  // A view, which must not outlive the maps.
};

// What a .npy file cannot say. Each is needed only if the array itself leaves a doubt.
struct ScoreOptions {
  std::optional<ScoreKind> kind;      // Known if p, exp(logit) or exp(-cost) sums to 1 everywhere.
  std::optional<ChannelOrder> order;  // Known unless labels, height and width are all equal.
};

// The scores for an image of that shape. The labels are on the first axis or the last; the pixels
// may be flattened, and a batch axis of length 1 may come first. A single map is that of label 1
// against label 0.
[[nodiscard]] ScoreMaps read_scores(const std::filesystem::path& npy, const GridShape& shape,
                                    const ScoreOptions& options = {});

// Scores for a rough labelling that is right with probability `confidence`. Labels are equally
// likely at pixels that are `unmarked`.
[[nodiscard]] ScoreMaps scores_from_labels(const LabelMap& rough, std::size_t num_labels,
                                           double confidence = 0.7);

}  // namespace sepset
