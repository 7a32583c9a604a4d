#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sepset/graph/grid/pixel_marginals.hpp"
#include "sepset/graph/grid/unary_costs.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/learning/graph/weights.hpp"
#include "sepset/models/image/image.hpp"

namespace sepset {

// What a model looks at, as views of the caller's memory.
struct ImageInput {
  ImageView image;                 // Grey, RGB, or any other channels.
  std::vector<UnaryCosts> scores;  // Of each pre-trained classifier. Its labels may be any.
  std::optional<double> white;     // The value for full brightness; by default white_level().
};

// A classifier whose score maps are among the cues.
struct ScoreSource {
  std::string name;  // In a folder, its maps are IMAGE.name.npy, or IMAGE.npy if this is empty.
  std::size_t channels = 0;

  bool operator==(const ScoreSource&) const = default;
};

// Scores each pixel by a weighted sum of features: cues of colour, texture and position, fixed
// non-linear units of those cues, and the scores of other classifiers.
struct CueClassifier {
  // Neighbouring features of one sort.
  struct Family {
    std::string name;
    std::size_t first;
    std::size_t size;
  };

  std::size_t channels = 3;  // Of the images. Grey counts as RGB.
  std::size_t cell = 4;      // Cues are measured in squares of this side, a multiple of 4.
  std::vector<ScoreSource> sources;
  std::vector<float> units;  // [cue][unit]. A unit is max(0, the weighted sum of the cues).
  std::vector<float> means;  // A feature x is weighted as (x - mean) * scale.
  std::vector<float> scales;
  std::vector<float> weights;  // [feature][label]

  // They cover the features in order, and a name may come more than once.
  [[nodiscard]] std::vector<Family> families() const;
};

enum class ImageCrf {
  none,        // The cues alone.
  grid,        // Squares of pixels, each tied to its four neighbours.
  superpixel,  // SLIC's regions, each tied to those that it touches.
  dense,       // Every pair of pixels.
};
[[nodiscard]] std::string_view name_of(ImageCrf crf);

struct KernelWidths {
  double position = 0;  // In pixels.
  double colour = 0;    // In CIELAB, where white is 100. With 0, colour plays no part.
};

// Ten steps of mean field, with the log-potentials
//
//   trust * score(p, a) + bias(a)   and   K_pq * affinity(a, b) for each kernel.
struct DenseCrfWeights {
  std::vector<KernelWidths> kernels;
  double trust = 1;
  std::vector<double> bias;
  std::vector<double> affinities;  // [kernel][a][b]
};

// A general CRF with two groups: the regions, whose features are their mean scores, and the
// borders, whose features are the edge cues.
struct RegionCrfWeights {
  static constexpr GroupId region = 0;
  static constexpr GroupId border = 1;

  std::size_t size = 0;  // A region's side in pixels.
  GraphWeights weights;
};

inline constexpr std::array<std::string_view, 3> edge_cue_names = {"length", "lack of contrast",
                                                                   "likeness of colour"};

// What train_image_model() gives. Threads may share it.
struct ImageModel {
  static constexpr std::size_t max_classes = 1024;

  std::vector<std::string> classes;
  Assignment learnt;        // The classes that had pixels. The weights' label k is class learnt[k].
  Palette palette;          // Of the label files, if they had one.
  double void_label = 255;  // That training left out.
  CueClassifier classifier;
  ImageCrf crf = ImageCrf::none;
  RegionCrfWeights regions;  // For grid and superpixel.
  DenseCrfWeights dense;

  // Throws unless the parts fit together and every number is finite.
  void check() const;
};

struct ImageLabelOptions {
  bool marginals = false;
  Budget budget;
};

struct ImageLabels {
  LabelMap map;  // The likeliest label of each pixel.
  PixelMarginals marginals;
};

[[nodiscard]] ImageLabels label_image(const ImageModel& model, const ImageInput& input,
                                      const ImageLabelOptions& options = {});

// Commits the file.
void save_image_model(const ImageModel& model, OutputFile& file);
void save_image_model(const ImageModel& model, const std::filesystem::path& path);
[[nodiscard]] ImageModel load_image_model(const std::filesystem::path& path);
[[nodiscard]] bool is_image_model(const std::filesystem::path& path);

}  // namespace sepset
