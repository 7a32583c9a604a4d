#pragma once

#include "sepset/models/image/learned/examples.hpp"

namespace sepset {

// Counts over all pixels that are not void. A share of no pixels is nothing.
struct PixelScores {
  std::size_t num_classes = 0;
  std::vector<std::size_t> confusion;  // [true class][predicted class]

  [[nodiscard]] std::size_t pixels() const;
  [[nodiscard]] std::size_t true_pixels(State label) const;
  [[nodiscard]] std::size_t predicted_pixels(State label) const;

  [[nodiscard]] std::optional<double> recall(State label) const;
  [[nodiscard]] std::optional<double> precision(State label) const;
  [[nodiscard]] std::optional<double> iou(State label) const;  // Intersection over union.
  [[nodiscard]] double accuracy() const;
  [[nodiscard]] double mean_iou() const;  // Over the classes that are true or predicted anywhere.
};

// Throws if the examples name their classes otherwise than the model, or have only void pixels.
[[nodiscard]] PixelScores evaluate_image_model(const ImageModel& model,
                                               const ImageExamples& examples,
                                               const Budget& budget = {});

}  // namespace sepset
