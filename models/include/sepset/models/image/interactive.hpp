#pragma once

#include <cstddef>

#include "sepset/graph/support/budget.hpp"
#include "sepset/models/image/image.hpp"

// Segmentation from a box or from scribbles. Each label has a mixture of Gaussians over the
// colours, and fitting these alternates with graph cuts (Rother, Kolmogorov and Blake, 2004).
namespace sepset {

// The pixels x0 <= x < x1 and y0 <= y < y1; in a volume, of every slice.
struct Box {
  std::size_t x0 = 0;
  std::size_t y0 = 0;
  std::size_t x1 = 0;
  std::size_t y1 = 0;
};

struct InteractiveOptions {
  // What it costs to part two neighbours of one colour, among 100,000 pixels. It grows with the
  // side of the image or box, so that the result depends little on the resolution.
  double smoothness = 30;
  std::size_t components = 6;      // Of each label's mixture.
  std::size_t max_iterations = 5;  // Of fitting and cutting, at the coarsest scale.
  bool keep_costs = false;
  Budget budget;  // When the time is up, no more iterations are begun than an answer needs.
};

struct Segmentation {
  LabelMap map;
  // On request: the unary costs of the last cut, in float32, with a channel for each label. They
  // are +inf where the box or a stroke rules the label out.
  Image costs;
  double smoothness = 0;  // The weight that it gave to the contrast-sensitive edges.
};

// Label 1 is the object and 0 the rest. The box should hold all of the object, with a little room.
[[nodiscard]] Segmentation segment_box(const ImageView& image, const Box& box,
                                       const InteractiveOptions& options = {});

// The scribbles hold a label or `unmarked` at each pixel, and at least two different labels. With
// just two, the one that gets most of the image's border is the background, and each region of the
// other holds a stroke.
[[nodiscard]] Segmentation segment_scribbles(const ImageView& image, const LabelMap& scribbles,
                                             const InteractiveOptions& options = {});

}  // namespace sepset
