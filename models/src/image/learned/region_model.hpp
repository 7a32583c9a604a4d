#pragma once

#include "planes.hpp"
#include "sepset/learning/graph/examples.hpp"
#include "sepset/models/image/learned/model.hpp"
#include "sepset/models/image/regions.hpp"

// The grid and the superpixel CRF, as graphs of the general CRF.
namespace sepset::learned {

[[nodiscard]] GraphSchema region_schema(std::size_t labels);

// The regions of an image, and the features of their factors.
class RegionFeatures {
 public:
  RegionFeatures() = default;
  // `scores` is [pixel][label].
  RegionFeatures(ImageCrf crf, std::size_t size, const Planes& colours,
                 std::span<const float> scores, const ThreadPool& pool);

  [[nodiscard]] const Regions& regions() const { return regions_; }

  // Gives each region its commonest label, or none if all its pixels are void. Forgets the pixels.
  void label(std::span<const State> truth);
  // Adds a graph. Once there are labels, it has those, and only the regions that have one.
  void add_to(GraphExamples& examples) const;

 private:
  struct Border {
    Variable first;
    Variable second;
    std::array<float, edge_cue_names.size()> cues;
  };

  Regions regions_;
  std::size_t num_labels_ = 0;
  std::vector<float> scores_;  // [region][label]
  std::vector<Border> borders_;
  Assignment labels_;
};

// The piecewise loss fits each factor as if alone, and so not their balance. As in
// TextonBoost (Shotton et al., 2009), that is chosen apart: this gives the scores of the
// cues plus that multiple of the borders' weights, which may be 0, with which BP labels the graphs
// best.
[[nodiscard]] GraphWeights calibrated(const GraphWeights& fitted, const GraphExamples& graphs,
                                      std::span<const double> importances, const ThreadPool& pool,
                                      const std::stop_token& stop);

[[nodiscard]] PixelMarginals solve_region_crf(ImageCrf crf, const RegionCrfWeights& weights,
                                              const Planes& colours, std::span<const float> scores,
                                              const ThreadPool& pool);

}  // namespace sepset::learned
