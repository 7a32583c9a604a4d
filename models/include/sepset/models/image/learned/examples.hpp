#pragma once

#include <functional>
#include <memory>

#include "sepset/models/image/image_file.hpp"
#include "sepset/models/image/learned/model.hpp"
#include "sepset/models/image/score_maps.hpp"

namespace sepset {

struct LabelledImage {
  ImageInput input;
  ImageView labels;                   // One channel: the number of a class, or the void label.
  std::string name;                   // For messages; by default "image 7".
  std::string labels_name;            // Likewise; by default `name`.
  std::shared_ptr<const void> owner;  // Of what the views show, unless the caller keeps that.
};

// Images that are fetched when they are needed, so that they need not all fit in memory.
struct ImageExamples {
  std::size_t size = 0;
  // It is called from several threads at once, and more than once for an image.
  std::function<LabelledImage(std::size_t)> load;

  std::vector<std::string> classes;          // By default 0, 1... up to the highest label.
  std::vector<std::string> classifiers;      // The names of the score maps; by default 1, 2...
  std::vector<std::filesystem::path> files;  // All that they are read from, if any.
  Palette palette;
  double void_label = 255;  // Such pixels are left out of training and scoring.
};

// For images that are in memory already.
[[nodiscard]] ImageExamples examples_of(std::vector<LabelledImage> images);

struct FolderOptions {
  ScoreOptions scores;
  std::optional<Orientation> orientation;  // Needed only if an image has an EXIF orientation.
  std::optional<State> void_label;         // By default 255, or 65535 if there are more classes.
  // The classifiers to read. By default, all that have a map beside any image.
  std::optional<std::vector<std::string>> classifiers;
};

// The folder holds images/NAME.png or .jpg, with score maps beside them, and labels/NAME.png. The
// classes are the lines of classes.txt, in the folder or else in its parent. Throws if a file lacks
// its partner; their contents are checked as they are loaded.
[[nodiscard]] ImageExamples open_image_folder(const std::filesystem::path& folder,
                                              const FolderOptions& options = {});

// Where a classifier's scores for an image are: IMAGE.classifier.npy, or that gzipped.
[[nodiscard]] std::filesystem::path scores_beside(const std::filesystem::path& image,
                                                  std::string_view classifier);

}  // namespace sepset
