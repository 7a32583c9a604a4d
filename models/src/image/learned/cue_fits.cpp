#include "learned/cue_fits.hpp"

namespace sepset::learned {

// A class that occurs only in the fold stays in, or the CRF would learn that cues never find it.
FitSummary CueFits::fit(std::size_t fold, const FitOptions& options) {
  std::vector<bool> is_elsewhere(labels_, false);
  for (const PixelGroup& group : groups_) {
    if (group.image % num_folds != fold) is_elsewhere[group.label] = true;
  }
  std::vector<const PixelGroup*> used;
  for (const PixelGroup& group : groups_) {
    if (group.image % num_folds != fold || !is_elsewhere[group.label]) used.push_back(&group);
  }
  FitResult fitted =
      sepset::fit(CueProblem(std::move(used), features_, labels_), options, weights_[fold]);
  weights_[fold] = std::move(fitted.weights);
  return static_cast<const FitSummary&>(fitted);
}

double CueFits::held_out_error(std::size_t fold) const {
  double error = 0;
  Buffer<double> scores;
  for (const PixelGroup& group : groups_) {
    if (group.image % num_folds != fold) continue;
    scores.assign(group.rows * stride_, 0);
    add_product({group.features.data(), group.rows, features_, features_}, weights_[fold].data(),
                scores.data(), stride_);
    for (std::size_t row = 0; row < group.rows; ++row) {
      const auto own = std::span(scores).subspan(row * stride_, labels_);
      if (std::ranges::max_element(own) - own.begin() != group.label) error += group.importance;
    }
  }
  return error;
}

double CueFits::choose_l2(FitOptions options) {
  constexpr double margin = 1.1;
  constexpr double clear_gain = 0.8;  // Less may be the luck of a few images.
  constexpr double strongest = 30;
  double baseline = 0;
  double least = unlimited;
  double chosen = 0;
  for (const double l2 : {strongest, 3.0, 0.3, 0.03}) {
    options.l2 = l2;
    double error = 0;
    for (std::size_t fold = 0; fold < num_folds; ++fold) {
      fit(fold, options);
      error += held_out_error(fold);
    }
    if (l2 == strongest) baseline = error;
    least = std::min(least, error);
    if (error <= margin * least) chosen = l2;
  }
  return least <= clear_gain * baseline ? chosen : strongest;
}

CueClassifier CueFits::with_weights(CueClassifier classifier, std::size_t fold) const {
  classifier.weights.clear();
  for (std::size_t k = 0; k < features_; ++k) {
    const double* const row = &weights_[fold][k * stride_];
    classifier.weights.insert(classifier.weights.end(), row, row + labels_);
  }
  return classifier;
}

}  // namespace sepset::learned
