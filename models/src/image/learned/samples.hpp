#pragma once

#include "learned/checked_examples.hpp"
#include "learned/cue_problem.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/models/image/learned/model.hpp"

namespace sepset::learned {

// Pixels that stand for one image.
struct ImageSample {
  std::vector<std::size_t> class_pixels;  // Up to its highest label.
  std::vector<PixelGroup> groups;         // Their importances sum to 1, and their units are unset.
};

// Takes about `count`, evenly spread, and a few of every label however rare it is.
[[nodiscard]] ImageSample sample_pixels(const CueClassifier& classifier, const CheckedImage& image,
                                        std::size_t count, Random random);

// Draws the classifier's units, sets its means and scales, and applies all three to the groups.
void complete_features(CueClassifier& classifier, std::vector<PixelGroup>& groups, Random random,
                       const ThreadPool& pool);

// Some features are enlarged for the fit. This moves that into their weights, so that all compare.
void restore_unit_sizes(CueClassifier& classifier);

}  // namespace sepset::learned
