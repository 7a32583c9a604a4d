#pragma once

#include "learned/cues.hpp"
#include "sepset/models/image/learned/model.hpp"

// A pixel's features are the cues of its cell, the units of those cues, and then its own values:
// its colour and its scores.
namespace sepset::learned {

// How many units look at colour alone, at texture, at position, and at all three.
inline constexpr std::array<std::size_t, 4> units_by_family = {48, 32, 16, 96};
inline constexpr std::size_t num_units = 192;

struct FeatureLayout {
  explicit FeatureLayout(const CueClassifier& classifier);

  CueLayout cues;
  std::size_t units;  // Where they start, like the next.
  std::size_t own;
  std::size_t size;
};

// An input that has been checked against a classifier and measured.
class MeasuredImage {
 public:
  // Of the classifier, it reads the channels, cell and sources. The input must outlive it.
  MeasuredImage(const CueClassifier& classifier, const ImageInput& input, const ThreadPool& pool);

  [[nodiscard]] const GridShape& shape() const { return colours_.shape; }
  [[nodiscard]] const Planes& colours() const { return colours_; }
  [[nodiscard]] const CellCues& cues() const { return cues_; }

  // to[x * (layout.size - layout.own) + k]
  void read_own_values(std::size_t row, float* to) const;

 private:
  const ImageInput* input_;
  Planes colours_;
  CellCues cues_;
  std::size_t num_own_;
};

// Writes [row][num_units] for rows of cues that lie `step` apart.
void compute_units(const CueClassifier& classifier, const float* cues, std::size_t rows,
                   std::size_t step, float* to);

// Each label's score, as [pixel][label], with the best of a pixel at 0. The part that comes from
// the cells is interpolated between their centres.
[[nodiscard]] Buffer<float> score_pixels(const CueClassifier& classifier,
                                         const MeasuredImage& image, const ThreadPool& pool);

}  // namespace sepset::learned
