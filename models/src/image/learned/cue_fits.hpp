#pragma once

#include "learned/cue_problem.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/models/image/learned/model.hpp"

namespace sepset::learned {

// Fits the weights of the cues, to all images or to all but a fold. Each fit starts where the last
// of its fold ended.
class CueFits {
 public:
  static constexpr std::size_t num_folds = 3;  // An image's fold is its number modulo this.
  static constexpr std::size_t no_fold = num_folds;

  CueFits(std::span<const PixelGroup> groups, std::size_t features, std::size_t labels)
      : groups_(groups), features_(features), labels_(labels) {}

  FitSummary fit(std::size_t fold, const FitOptions& options);
  // The weakest penalty whose held-out error is near the least, if that clearly beats the
  // strongest. Otherwise cues that say little could recognise each image, and drown a classifier's
  // scores.
  [[nodiscard]] double choose_l2(FitOptions options);
  // The classifier, with the last weights of that fold.
  [[nodiscard]] CueClassifier with_weights(CueClassifier classifier, std::size_t fold) const;

 private:
  [[nodiscard]] double held_out_error(std::size_t fold) const;

  std::span<const PixelGroup> groups_;
  std::size_t features_;
  std::size_t labels_;
  std::size_t stride_ = padded(labels_);
  std::array<Buffer<double>, num_folds + 1> weights_;
};

}  // namespace sepset::learned
