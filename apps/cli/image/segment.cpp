#include "image/segment.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "output.hpp"
#include "progress.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// An option that only one kind of CRF reads selects it.
void settle_regions(Segment& segment) {
  const std::string& robust = segment.robust_option;
  const std::string& option = robust.empty() ? segment.region_option : robust;
  if (option.empty()) return;
  if (!segment.crf) segment.crf = robust.empty() ? CrfKind::superpixel : CrfKind::robust;
  if (segment.crf == CrfKind::robust || (segment.crf == CrfKind::superpixel && robust.empty()))
    return;
  throw Error(fmt::format("{} is for --crf {}.", option,
                          robust.empty() ? "superpixel or robust" : "robust"));
}

// Fills in what follows from the options that were given, and refuses those that would do nothing.
Segment settled(Segment segment) {
  if (!segment.model_file.empty()) {
    segment.model = std::make_shared<const ImageModel>(load_image_model(segment.model_file));
    return segment;
  }
  settle_regions(segment);
  const bool is_interactive = segment.files.unary.empty();
  const ImageSolver solver = segment.refine.solver;
  const bool needs_grid = solver != ImageSolver::automatic && solver != ImageSolver::mean_field;
  const bool suits_grid =
      needs_grid || (segment.dense_option.empty() && (is_interactive || segment.smoothness));
  const CrfKind crf = segment.crf.value_or(suits_grid ? CrfKind::grid : CrfKind::dense);
  if (crf != CrfKind::dense && !segment.dense_option.empty()) {
    throw Error(
        fmt::format("{} is for --crf dense. A grid has --smoothness.", segment.dense_option));
  }
  if (crf == CrfKind::dense && needs_grid) {
    throw Error(fmt::format("--solver {} is for --crf grid.", name_of(solver)));
  }
  if (crf == CrfKind::dense && segment.smoothness && !is_interactive) {
    throw Error(
        "--smoothness is for --crf grid. The dense CRF has --bilateral-weight and "
        "--spatial-weight.");
  }
  segment.refine.crf = crf;
  double& weight = segment.refine.grid.weight;
  weight = segment.smoothness.value_or(is_interactive ? InteractiveOptions().smoothness : weight);
  return segment;
}

bool are_same(const std::string& one, const std::string& other) {
  const auto full = [](const std::string& name) {
    return fs::weakly_canonical(fs::absolute(name) / "");
  };
  return !one.empty() && !other.empty() && (full(one) / "") == (full(other) / "");
}

void check_outputs(const SegmentFiles& files, bool is_folder, bool json) {
  if (are_same(files.labels, files.overlay) ||
      (!is_folder &&
       (are_same(files.labels, files.marginals) || are_same(files.overlay, files.marginals)))) {
    throw Error("two outputs have the same name. Give each its own.");
  }
  for (const std::string& name : {files.labels, files.overlay, files.marginals}) {
    if (is_standard_output(name) && (json || is_folder)) {
      throw Error("standard output cannot take a folder's images, or both an image and --json.");
    }
  }
  if (is_folder) return;
  if (const fs::path name = ascii_lower(files.marginals);
      name.has_extension() && name.extension() != ".npy") {
    throw Error(fmt::format("{}: marginals are written as NPY, so end the name with .npy.",
                            files.marginals));
  }
  for (const std::string& name : {files.labels, files.overlay}) {
    const std::string extension = ascii_lower(fs::path(name).extension().string());
    if (!extension.empty() && extension != ".png") {
      throw Error(fmt::format(
          "{}: labels and overlays are written as PNG, so end the name with .png.", name));
    }
  }
}

std::string stem_of(const fs::path& path) {
  return (path.extension() == ".gz" ? path.stem() : path).stem().string();
}

// The first of these files that exists, or else the very first, whose absence will be reported.
std::string file_in(const std::string& folder, const std::string& stem,
                    std::initializer_list<const char*> extensions) {
  if (folder.empty()) return {};
  for (const char* extension : extensions) {
    const fs::path path = fs::path(folder) / (stem + extension);
    if (std::error_code ignored; fs::exists(path, ignored)) return path.string();
  }
  return (fs::path(folder) / (stem + *extensions.begin())).string();
}

void prepare_folders(const SegmentFiles& folders) {
  for (const std::string& input :
       {folders.image, folders.scribbles, folders.unary, folders.regions}) {
    if (!input.empty() && !fs::is_directory(input)) {
      throw Error(fmt::format(
          "{}: with a folder of images, this must be a folder of files with the same names.",
          input));
    }
    if (are_same(input, folders.labels) || are_same(input, folders.overlay)) {
      throw Error(fmt::format(
          "{}: this folder holds inputs, which could be lost. Name another for the output.",
          input));
    }
  }
  for (const std::string& output : {folders.labels, folders.overlay, folders.marginals}) {
    std::error_code failure;
    if (!output.empty()) fs::create_directories(output, failure);
    if (failure)
      throw Error(fmt::format("{}: cannot make this folder: {}.", output, failure.message()));
  }
}

// A report for each image, with only its files, and an error if its outputs would be another's.
std::vector<SegmentReport> plan_folder(const SegmentFiles& folders) {
  std::vector<SegmentReport> reports;
  std::map<std::string, fs::path> owners;
  for (const fs::path& image : list_images(folders.image)) {
    const std::string stem = stem_of(image);
    SegmentReport& report = reports.emplace_back();
    report.files = {image.string(),
                    file_in(folders.scribbles, stem, {".png", ".PNG", ".png.gz", ".pgm"}),
                    file_in(folders.unary, stem, {".npy", ".npy.gz", ".png", ".PNG", ".pgm"}),
                    file_in(folders.labels, stem, {".png"}),
                    file_in(folders.overlay, stem, {".png"}),
                    file_in(folders.marginals, stem, {".npy"}),
                    file_in(folders.regions, stem, {".png", ".PNG", ".npy", ".npy.gz", ".pgm"})};
    if (const auto [owner, is_new] = owners.emplace(stem, image); !is_new) {
      report.error = fmt::format("{}: its labels would replace those of {}. Rename it.",
                                 image.string(), owner->second.string());
    }
  }
  if (reports.empty())
    throw InputError(folders.image, 0, "this folder holds no PNG or JPEG images.");
  return reports;
}

std::string summary(const SegmentReport& report) {
  std::vector<std::string> shares;
  for (std::size_t k = 0; k < report.labels.size(); ++k) {
    if (report.pixels[k] == 0) continue;
    shares.push_back(fmt::format("{} ({:.1f} %)", report.labels[k],
                                 100.0 * report.pixels[k] / report.shape.pixels()));
  }
  return fmt::format("{}: {} {}, in {:.0f} ms.{}{}", report.files.labels,
                     shares.size() == 1 ? "only label" : "labels", fmt::join(shares, ", "),
                     1000 * report.seconds, report.note.empty() ? "" : " ", report.note);
}

Json to_json(const SegmentReport& report) {
  if (!report.error.empty()) return {{"image", report.files.image}, {"error", report.error}};
  Json json = {{"image", report.files.image},
               {"output", report.files.labels},
               {"width", report.shape.width},
               {"height", report.shape.height},
               {"labels", report.labels},
               {"pixels", report.pixels},
               {"crf", report.crf}};
  const Refinement& refinement = report.refinement;
  if (report.unknown) json["unknown"] = *report.unknown;
  if (refinement.solver != ImageSolver::automatic) {
    json["solver"] = name_of(refinement.solver);
    json["iterations"] = refinement.iterations;
  }
  if (refinement.energy) {
    json["converged"] = refinement.converged;
    json["energy"] = *refinement.energy;
  }
  if (refinement.lower_bound) json["lower_bound"] = *refinement.lower_bound;
  json["seconds"] = report.seconds;
  return json;
}

void print_json(const Json& json) {
  print(json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

void run_on_folder(const Segment& segment, const SegmentCommon& common) {
  std::vector<SegmentReport> reports = plan_folder(segment.files);
  prepare_folders(segment.files);
  const ThreadPool pool(common.threads);
  const std::size_t threads_each = std::max<std::size_t>(1, pool.size() / reports.size());
  Progress progress(common.quiet);
  std::mutex mutex;
  std::size_t done = 0;
  std::size_t failed = 0;
  pool.for_each(reports.size(), [&](std::size_t k) {
    SegmentReport& report = reports[k];
    try {
      if (report.error.empty()) report = segment_image(segment, report.files, threads_each);
    } catch (const std::bad_alloc&) {
      report.error = report.files.image + ": out of memory. Fewer --threads need less.";
    } catch (const std::exception& error) {
      report.error = error.what();
    }
    const std::scoped_lock lock(mutex);
    if (!report.error.empty()) {
      ++failed;
      progress.erase_bar();
      fmt::print(stderr, "sepset: {}\n", report.error);
    }
    ++done;
    progress.show_status(fmt::format("{} of {} images", done, reports.size()),
                         progress.seconds() / done * (reports.size() - done));
  });

  progress.say(fmt::format("{}: the labels of {} of {} images, in {:.2f} s.", segment.files.labels,
                           done - failed, done, progress.seconds()));
  std::map<State, std::size_t> unknowns;
  for (const SegmentReport& report : reports) {
    if (report.unknown) ++unknowns[*report.unknown];
  }
  for (const auto& [value, count] : unknowns)
    progress.say(fmt::format("The value {} was taken as unknown in {} of them.", value, count));
  if (common.json) {
    Json images = Json::array();
    for (const SegmentReport& report : reports) images.push_back(to_json(report));
    print_json({{"images", images}, {"failed", failed}, {"seconds", progress.seconds()}});
  }
  if (failed > 0) throw Error(fmt::format("{} of {} images failed.", failed, done));
}

}  // namespace

void run(const Segment& given, const SegmentCommon& common) {
  const Segment segment = settled(given);
  std::error_code ignored;
  const bool is_folder = fs::is_directory(segment.files.image, ignored);
  check_outputs(segment.files, is_folder, common.json);
  if (is_folder) return run_on_folder(segment, common);

  const SegmentReport report = segment_image(segment, segment.files, common.threads);
  Progress(common.quiet).say(summary(report));
  if (common.json) print_json(to_json(report));
}

}  // namespace sepset::cli
