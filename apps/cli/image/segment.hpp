#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sepset/models/image/image_file.hpp"
#include "sepset/models/image/interactive.hpp"
#include "sepset/models/image/learned/model.hpp"
#include "sepset/models/image/refine.hpp"
#include "sepset/models/image/score_maps.hpp"

namespace sepset::cli {

// The files of one image, or the folders of many. Those that are not wanted are empty.
struct SegmentFiles {
  std::string image;
  std::string scribbles;
  std::string unary;
  std::string labels;
  std::string overlay;
  std::string marginals;
  std::string regions;
};

struct Segment {
  SegmentFiles files;
  std::optional<Box> box;
  std::string model_file;
  std::shared_ptr<const ImageModel> model;  // Read from it once, for all images.
  std::optional<Orientation> orientation;
  ScoreOptions scores;
  std::optional<double> confidence;
  std::optional<State> unknown;

  std::optional<CrfKind> crf;
  std::optional<double> smoothness;
  std::string dense_option;   // One that was given, and that only the dense CRF reads.
  std::string region_option;  // Likewise for the two CRFs with regions,
  std::string robust_option;  // and for the robust one.
  RefineOptions refine;
};

struct SegmentCommon {
  std::size_t threads = 0;
  bool quiet = false;
  bool json = false;
};

// What came of one image.
struct SegmentReport {
  SegmentFiles files;
  std::string error;  // If it failed.
  std::string note;
  std::optional<State> unknown;  // The rough label that was taken for none.
  GridShape shape;
  std::vector<State> labels;        // That it could have had, in the order of the marginals.
  std::vector<std::size_t> pixels;  // With each of those.
  std::string_view crf;
  Refinement refinement;  // Without its labels and marginals.
  double seconds = 0;
};

// Reads, segments and writes one image.
[[nodiscard]] SegmentReport segment_image(const Segment& segment, const SegmentFiles& files,
                                          std::size_t threads);

void run(const Segment& given, const SegmentCommon& common);

}  // namespace sepset::cli
