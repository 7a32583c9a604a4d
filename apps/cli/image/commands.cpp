// train and eval on folders of images.

#include "image/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fit_report.hpp"
#include "progress.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/models/image/learned/evaluation.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

using Json = nlohmann::ordered_json;

bool is_given(const Common& common, std::string_view option) {
  return std::ranges::count(common.given, option) > 0;
}

ImageTrainingOptions options_of(const Train& train, const Common& common) {
  if (train.options.model != ModelKind::crf)
    throw Error("on images, the only --model is crf. For the cues alone, give --crf none.");
  ImageTrainingOptions options = train.images;
  const bool has_regions = options.crf == ImageCrf::grid || options.crf == ImageCrf::superpixel;
  if (options.region_size && !has_regions)
    throw Error("--region-size is for --crf grid or superpixel.");
  if (!options.kernels.empty() && options.crf != ImageCrf::dense)
    throw Error("--kernel is for --crf dense.");
  const FitOptions& fit = train.options.fit;
  if (is_given(common, "--l2") && !train.options.search.l2) options.l2 = fit.l2;
  if (is_given(common, "--tolerance")) options.tolerance = fit.tolerance;
  options.max_iterations = fit.max_iterations;
  options.seed = fit.seed;
  options.threads = common.read.threads;
  return options;
}

std::string description_of(const ImageTrainingResult& result, std::size_t images) {
  const ImageModel& model = result.model;
  std::string text = fmt::format("{} images, {} classes, the scores of {} classifiers.", images,
                                 model.classes.size(), model.classifier.sources.size());
  std::vector<std::string> unseen;
  for (std::size_t k = 0; k < model.classes.size(); ++k) {
    if (result.class_pixels[k] == 0) unseen.push_back(printable(model.classes[k]));
  }
  if (unseen.size() > 8) return text + fmt::format(" {} classes have no pixels.", unseen.size());
  if (!unseen.empty()) text += fmt::format(" No pixel has the class {}.", fmt::join(unseen, ", "));
  return text;
}

Json or_null(std::optional<double> share) { return share ? Json(*share) : Json(); }

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.2f}", 100 * *share) : "-";
}

std::string as_json(const PixelScores& scores, const ImageModel& model, std::size_t images) {
  Json object = {{"images", images},
                 {"pixels", scores.pixels()},
                 {"accuracy", scores.accuracy()},
                 {"mean_iou", scores.mean_iou()}};
  for (State k = 0; k < scores.num_classes; ++k) {
    object["classes"].push_back({{"name", model.classes[k]},
                                 {"pixels", scores.true_pixels(k)},
                                 {"iou", or_null(scores.iou(k))},
                                 {"precision", or_null(scores.precision(k))},
                                 {"recall", or_null(scores.recall(k))}});
    const auto row = scores.confusion.begin() + std::ssize(model.classes) * k;
    object["confusion"].push_back(std::vector(row, row + std::ssize(model.classes)));
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_text(const PixelScores& scores, const ImageModel& model, std::size_t images) {
  Table table("lr");
  table.add({"class", "pixels", "IoU", "precision", "recall"});
  for (State k = 0; k < scores.num_classes; ++k) {
    if (!scores.iou(k)) continue;
    table.add({model.classes[k], std::to_string(scores.true_pixels(k)), percent(scores.iou(k)),
               percent(scores.precision(k)), percent(scores.recall(k))});
  }
  return fmt::format("Pixel accuracy {}% and mean IoU {}%, on {} pixels of {} images.\n\n{}",
                     percent(scores.accuracy()), percent(scores.mean_iou()), scores.pixels(),
                     images, table.text());
}

std::string confusion_matrix(const PixelScores& scores, const ImageModel& model) {
  Table table("lr");
  std::vector<std::string> row = model.classes;
  row.insert(row.begin(), "true \\ predicted");
  table.add(row);
  for (std::size_t a = 0; a < scores.num_classes; ++a) {
    row[0] = model.classes[a];
    for (std::size_t b = 0; b < scores.num_classes; ++b)
      row[1 + b] = std::to_string(scores.confusion[a * scores.num_classes + b]);
    table.add(row);
  }
  return fmt::format("\n{}", table.text());
}

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

void refuse_image_options(const Common& common) {
  for (const char* option : {"--crf", "--balance", "--cell", "--region-size", "--kernel", "--void",
                             "--unary-kind", "--label-axis", "--orientation"}) {
    if (is_given(common, option))
      throw Error(fmt::format("{} is for a folder of labelled images, and DATA is none.", option));
  }
}

void run_on_images(const Train& train, const Common& common) {
  refuse_other_options(common, "images",
                       {"--crf", "--balance", "--cell", "--region-size", "--kernel", "--void",
                        "--unary-kind", "--label-axis", "--orientation", "--l2", "--tolerance",
                        "--max-iterations", "--seed", "--model"});
  Progress progress(common.quiet);
  ImageTrainingOptions options = options_of(train, common);
  const ImageExamples examples = open_image_folder(train.data, train.folder);
  for (const std::filesystem::path& file : examples.files) protect_inputs(train.output, {file});
  OutputFile output(train.output);
  options.on_progress = [&](std::string_view stage, std::size_t steps) {
    progress.show_status(stage == "reading"
                             ? fmt::format("reading image {} of {}", steps, examples.size)
                             : fmt::format("fitting the {}, iteration {}", stage, steps),
                         std::nullopt);
  };

  const ImageTrainingResult result = train_image_model(examples, options);
  save_image_model(result.model, output);
  const FitReport report{result, result.num_weights, result.active_weights, progress.seconds()};
  progress.say(fmt::format("{} Saved {}.", description_of(result, examples.size), train.output));
  if (is_standard_output(train.output)) return progress.say(report.text());
  if (!common.json) return print(report.text());
  Json object = {{"model", "crf"}, {"crf", name_of(result.model.crf)}};
  object.update(report.json());
  object["l2"] = result.l2;
  object["images"] = examples.size;
  object["classes"] = result.model.classes;
  object["classifiers"] = examples.classifiers;
  print(object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

void run_on_images(const Eval& eval, const Common& common) {
  refuse_other_options(common, "images",
                       {"--matrix", "--void", "--unary-kind", "--label-axis", "--orientation"});
  if (eval.data.empty()) throw Error("eval needs a MODEL and a folder of labelled images.");
  const ImageModel model = load_image_model(eval.model);
  FolderOptions folder = eval.folder;
  std::vector<std::string>& classifiers = folder.classifiers.emplace();
  for (const ScoreSource& source : model.classifier.sources) classifiers.push_back(source.name);
  ImageExamples examples = open_image_folder(eval.data, folder);
  if (!folder.void_label) examples.void_label = model.void_label;
  const PixelScores scores =
      evaluate_image_model(model, examples, {.threads = common.read.threads});
  if (common.json) return print(as_json(scores, model, examples.size));
  print(as_text(scores, model, examples.size));
  if (eval.full_matrix) print(confusion_matrix(scores, model));
}

}  // namespace sepset::cli
