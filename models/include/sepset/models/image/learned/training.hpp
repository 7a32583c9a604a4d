#pragma once

#include "sepset/learning/fit.hpp"
#include "sepset/models/image/learned/examples.hpp"

namespace sepset {

// Each image counts once in a loss, by the mean over its labelled pixels.
struct ImageTrainingOptions {
  ImageCrf crf = ImageCrf::dense;
  std::optional<double> l2;  // On the weights of the cues. By default, held-out images choose it.
  // A pixel counts as its class's frequency to the power of minus this: 0 aims at pixel accuracy,
  // and 1 at the mean accuracy of the classes.
  double balance = 0.5;

  // Lengths in pixels. By default they grow with the side of the first images.
  std::optional<std::size_t> cell;         // See CueClassifier.
  std::optional<std::size_t> region_size;  // For grid and superpixel.
  std::vector<KernelWidths> kernels;       // For dense.

  double tolerance = 1e-3;  // Of each fit, like the next.
  std::optional<std::size_t> max_iterations;
  std::uint64_t seed = 0;   // For the non-linear units, and the choice of pixels.
  std::size_t threads = 0;  // 0: one per core.
  std::stop_token stop;
  // The stage is "reading", "cues", "held-out cues" or "CRF".
  std::function<void(std::string_view stage, std::size_t steps)> on_progress;
};

// The summary is that of the last fit, but has converged only if all have.
struct ImageTrainingResult : FitSummary {
  ImageModel model;
  double l2 = 0;
  std::size_t num_weights = 0;
  std::size_t active_weights = 0;
  std::vector<std::size_t> class_pixels;  // How many pixels have each label.
};

// Fits the weights of the cues, and then those of the CRF on scores from cues that were fitted to
// other images, as they will be in use. Every image is read and checked before either.
[[nodiscard]] ImageTrainingResult train_image_model(const ImageExamples& examples,
                                                    const ImageTrainingOptions& options = {});

}  // namespace sepset
