#pragma once

#include <functional>
#include <limits>

#include "cuts/planes.hpp"
#include "sepset/models/image/interactive.hpp"

namespace sepset::interactive {

inline constexpr float ruled_out = std::numeric_limits<float>::infinity();

// A segmentation problem at one scale.
struct Scene {
  Planes colours;
  Assignment pins;  // A label, or `unmarked`.

  [[nodiscard]] const GridShape& shape() const { return colours.shape; }
};

struct Estimate {
  Assignment labels;
  Planes costs;           // Of each label.
  double smoothness = 0;  // Of the cut that gave the labels.
};

// What a box or scribbles say beyond the pins.
struct Guide {
  std::size_t num_labels = 2;
  // Called on the coarsest scene. Its labels give the first mixtures, so each must occur, though
  // pixels may be `unmarked`. Its costs are the prior, which is added to those of every cut.
  std::function<Estimate(const Scene&)> start;
  // If set, it is called after each cut.
  std::function<void(const Scene&, Assignment&)> tidy;
  // If set, it may turn down a few cuts of the coarsest scene, by changing the prior and saying so.
  std::function<bool(const Scene&, const Assignment&, Planes& prior)> objects;
};

// Throws unless the options are sound and the work on that many labels fits the budget.
void check_job(const GridShape& shape, std::size_t channels, std::size_t num_labels,
               const InteractiveOptions& options);

// Alternates fitting mixtures with cutting on a small copy of the scene, and then carries the
// labels up to its full size.
[[nodiscard]] Estimate alternate(const Scene& scene, const Guide& guide,
                                 const InteractiveOptions& options);

}  // namespace sepset::interactive
