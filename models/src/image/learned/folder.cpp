#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sepset/graph/support/strings.hpp"
#include "sepset/graph/support/text_reader.hpp"
#include "sepset/models/image/learned/examples.hpp"

namespace sepset {
namespace {

namespace fs = std::filesystem;
using FilesByStem = std::map<std::string, fs::path>;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path unzipped_name(const fs::path& path) {
  return path.extension() == ".gz" ? path.stem() : path.filename();
}

FilesByStem images_in(const fs::path& folder, const char* part) {
  if (std::error_code ignored; !fs::is_directory(folder / part, ignored)) {
    throw InputError(folder.string(), 0,
                     fmt::format("there is no folder {} here. Labelled images are laid out as "
                                 "images/NAME.png and labels/NAME.png.",
                                 part));
  }
  FilesByStem files;
  for (const fs::path& path : list_images(folder / part)) {
    const auto [other, is_new] = files.emplace(unzipped_name(path).stem().string(), path);
    if (is_new) continue;
    throw InputError(path.string(), 0,
                     fmt::format("{} has the same name. Keep only one.", other->second.string()));
  }
  if (files.empty()) throw InputError((folder / part).string(), 0, "this folder holds no images.");
  return files;
}

// The middles of the names IMAGE.classifier.npy.
std::vector<std::string> classifiers_in(const fs::path& folder, const FilesByStem& images) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = unzipped_name(entry.path());
    if (name.extension() != ".npy" || name.string().starts_with('.')) continue;
    const std::string stem = name.stem().string();
    std::size_t end = stem.size();
    while (end != std::string::npos && !images.contains(stem.substr(0, end)))
      end = stem.rfind('.', end - 1);
    if (end == std::string::npos) {
      throw InputError(entry.path().string(), 0,
                       "these scores belong to no image. Name them IMAGE.npy or "
                       "IMAGE.classifier.npy.");
    }
    names.insert(stem.substr(std::min(end + 1, stem.size())));
  }
  return {names.begin(), names.end()};
}

// A name on each line. It may follow its number, but only if that is the right one.
std::vector<std::string> read_classes(const fs::path& path) {
  const Text text = read_text(path);
  std::vector<std::string> classes;
  std::size_t empty_line = 0;
  for (Lines lines(text); lines.next();) {
    std::string_view name = trim(lines.line());
    if (name.empty() && !classes.empty() && empty_line == 0) empty_line = lines.number();
    if (name.empty() || name.starts_with('#')) continue;
    if (empty_line > 0) {
      throw InputError(text.file, empty_line,
                       "an empty line leaves the numbers of the later classes in doubt. Remove it, "
                       "or put a name there.");
    }
    const std::size_t gap = name.find_first_of(" \t,;:");
    if (const auto number = parse_integer(name.substr(0, gap)); number && gap < name.size() - 1) {
      if (*number != std::ssize(classes)) {
        throw lines.error(fmt::format("this is class {}, not {}: each line names one, from 0.",
                                      classes.size(), *number));
      }
      name = trim(name.substr(gap + 1));
    }
    if (std::ranges::count(classes, name) > 0)
      throw lines.error(fmt::format("the class {} is named twice.", in_quotes(name)));
    if (classes.size() == ImageModel::max_classes)
      throw lines.error(fmt::format("there are over {} classes.", ImageModel::max_classes));
    classes.emplace_back(name);
  }
  if (classes.size() < 2)
    throw InputError(text.file, 0, "there must be two classes or more, each on a line.");
  return classes;
}

struct Files {
  fs::path image;
  fs::path labels;
  std::vector<fs::path> scores;
};

LabelledImage load(const Files& files, const FolderOptions& options) {
  struct Contents {
    Photograph image;
    LabelMap labels;
    std::vector<ScoreMaps> scores;
  };
  const auto held = std::make_shared<Contents>();
  held->image = read_image(files.image, options.orientation.value_or(Orientation::upright));
  if (held->image.exif_orientation != 1 && !options.orientation) {
    throw InputError(files.image.string(), 0,
                     "this is stored turned or mirrored (EXIF). Give the orientation that its "
                     "labels have: upright, as viewers and OpenCV show it, or stored.");
  }
  held->labels = read_label_map(files.labels, options.orientation.value_or(Orientation::upright));
  LabelledImage example{.input = {.image = held->image.view(), .white = 255}};
  for (const fs::path& path : files.scores) {
    held->scores.push_back(read_scores(path, held->image.shape(), options.scores));
    example.input.scores.push_back(held->scores.back().unary());
  }
  example.labels = held->labels.view();
  example.name = files.image.string();
  example.labels_name = files.labels.string();
  example.owner = held;
  return example;
}

}  // namespace

fs::path scores_beside(const fs::path& image, std::string_view classifier) {
  const fs::path plain =
      image.parent_path() / fmt::format("{}{}{}.npy", unzipped_name(image).stem().string(),
                                        classifier.empty() ? "" : ".", classifier);
  const fs::path zipped = plain.string() + ".gz";
  if (is_present(plain) || is_present(zipped)) return is_present(plain) ? plain : zipped;
  throw InputError(plain.string(), 0,
                   "this file is missing. Every image needs the scores of every classifier.");
}

ImageExamples open_image_folder(const fs::path& folder, const FolderOptions& options) {
  const FilesByStem images = images_in(folder, "images");
  const FilesByStem labels = images_in(folder, "labels");
  ImageExamples examples{.size = images.size()};
  examples.classifiers =
      options.classifiers ? *options.classifiers : classifiers_in(folder / "images", images);

  const auto files = std::make_shared<std::vector<Files>>();
  for (const auto& [stem, image] : images) {
    if (!labels.contains(stem)) {
      throw InputError((folder / "labels" / (stem + ".png")).string(), 0,
                       fmt::format("this file is missing, so {} has no labels.", image.string()));
    }
    files->push_back({image, labels.at(stem)});
    for (const std::string& classifier : examples.classifiers)
      files->back().scores.push_back(scores_beside(image, classifier));
    examples.files.insert(examples.files.end(), {image, labels.at(stem)});
    std::ranges::copy(files->back().scores, std::back_inserter(examples.files));
  }
  examples.load = [files, options](std::size_t index) { return load((*files)[index], options); };

  for (const fs::path& path : {folder / "classes.txt", folder / ".." / "classes.txt"}) {
    if (examples.classes.empty() && is_present(path))
      examples.classes = read_classes(examples.files.emplace_back(path));
  }
  examples.void_label = options.void_label.value_or(examples.classes.size() > 255 ? 65535 : 255);
  examples.palette = read_label_map(files->front().labels).palette;
  return examples;
}

}  // namespace sepset
