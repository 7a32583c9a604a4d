#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "image/segment.hpp"
#include "image/unary_checks.hpp"
#include "output.hpp"
#include "sepset/graph/grid/contrast.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/models/image/learned/examples.hpp"
#include "sepset/models/image/npy.hpp"

namespace sepset::cli {
namespace {

constexpr double usual_confidence = 0.7;

struct Outcome {
  Refinement refinement;      // Its labels count from 0, without gaps.
  std::vector<State> labels;  // What each of those stands for.
  ChannelOrder order = ChannelOrder::last;
  std::optional<State> unknown;
};

std::vector<State> first_labels(std::size_t count) {
  std::vector<State> labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

std::vector<State> labels_in(const LabelMap& map) {
  std::vector<std::uint8_t> is_used(1U << 16U);
  for (const State label : map.labels) {
    if (label != unmarked) is_used[label] = 1;
  }
  std::vector<State> used;
  for (State label = 0; label < is_used.size(); ++label) {
    if (is_used[label] != 0) used.push_back(label);
  }
  return used;
}

// Renumbers the labels without gaps, and gives their old numbers.
std::vector<State> close_gaps(LabelMap& map, const std::string& name) {
  std::vector<State> used = labels_in(map);
  if (used.size() < 2) {
    throw InputError(name, 0,
                     fmt::format("this marks {}; at least two are needed.",
                                 used.empty() ? "no label" : "only one label"));
  }
  for (State& label : map.labels) {
    if (label != unmarked)
      label = static_cast<State>(std::ranges::lower_bound(used, label) - used.begin());
  }
  return used;
}

class Job {
 public:
  Job(const Segment& segment, const SegmentFiles& files, std::size_t threads)
      : segment_(segment),
        files_(files),
        photograph_(read_image(files.image, segment.orientation.value_or(Orientation::upright))),
        options_(segment.refine) {
    options_.marginals = !files.marginals.empty();
    options_.white = 255;
    options_.budget.threads = threads;
  }

  [[nodiscard]] const Photograph& photograph() const { return photograph_; }

  [[nodiscard]] Outcome run() const {
    if (segment_.model) return from_model(*segment_.model);
    if (segment_.box) {
      return {after_cuts(segment_box(photograph_.view(), *segment_.box, interactive())), {0, 1}};
    }
    if (!files_.scribbles.empty()) return from_scribbles();
    const std::string name = ascii_lower(files_.unary);
    for (const char* extension : {".png", ".png.gz", ".pgm", ".pgm.gz", ".jpg", ".jpeg"}) {
      if (name.ends_with(extension)) return from_rough_labels();
    }
    check_unary_options(segment_, false, files_.unary);
    const ScoreMaps scores = aligned(files_.unary, [&] {
      return read_scores(files_.unary, photograph_.shape(), segment_.scores);
    });
    require_doubt(scores, files_.unary);
    return {refined(scores), first_labels(scores.values.channels()), scores.order};
  }

 private:
  [[nodiscard]] Orientation orientation() const {
    return segment_.orientation.value_or(Orientation::upright);
  }

  // Reads a file that goes with the image, which may have been made from it upright or as stored.
  template <class Read>
  std::invoke_result_t<Read> aligned(const std::string& name, Read read) const {
    const int tag = photograph_.exif_orientation;
    if (tag == 1 || segment_.orientation) return read();
    const std::string advice = fmt::format(
        "{} is stored turned or mirrored (EXIF orientation {}). Give --orientation upright if {} "
        "matches what viewers and OpenCV show, or --orientation stored if it matches what Pillow "
        "reads.",
        files_.image, tag, name);
    if (tag <= 4 || photograph_.shape().width == photograph_.shape().height) throw Error(advice);
    try {
      return read();
    } catch (const Error& error) {
      throw Error(fmt::format("{} Also, {}", error.what(), advice));
    }
  }

  LabelMap read_aligned(const std::string& name,
                        LabelMap (*read)(const std::filesystem::path&, Orientation)) const {
    return aligned(name, [&] {
      LabelMap map = read(name, orientation());
      if (map.shape == photograph_.shape()) return map;
      throw InputError(name, 0,
                       fmt::format("this is {}, but the image is {}.", map.shape.text(),
                                   photograph_.shape().text()));
    });
  }

  [[nodiscard]] Refinement refined(const ScoreMaps& scores) const {
    if (files_.regions.empty()) return refine(photograph_.view(), scores.unary(), options_);
    const Regions regions = aligned(files_.regions, [&] {
      return read_regions(files_.regions, photograph_.shape(), orientation());
    });
    RefineOptions options = options_;
    options.regions.map = {regions.of_pixel, regions.shape};
    return refine(photograph_.view(), scores.unary(), options);
  }

  [[nodiscard]] Outcome from_model(const ImageModel& model) const {
    ImageInput input{.image = photograph_.view(), .white = options_.white};
    std::vector<ScoreMaps> maps;
    for (const ScoreSource& source : model.classifier.sources) {
      const std::string name = scores_beside(files_.image, source.name).string();
      protect_inputs(files_.marginals, {name});
      maps.push_back(
          aligned(name, [&] { return read_scores(name, photograph_.shape(), segment_.scores); }));
      input.scores.push_back(maps.back().unary());
    }
    ImageLabels result = label_image(model, input, {options_.marginals, options_.budget});
    return {{std::move(result.map), std::move(result.marginals)},
            first_labels(model.classes.size())};
  }

  [[nodiscard]] Outcome from_rough_labels() const {
    check_unary_options(segment_, true, files_.unary);
    LabelMap rough = read_aligned(files_.unary, read_label_map);
    const std::optional<State> unknown = unknown_in(rough, segment_.unknown, files_.unary);
    if (unknown) std::ranges::replace(rough.labels, *unknown, unmarked);
    Outcome outcome{.labels = close_gaps(rough, files_.unary), .unknown = unknown};
    outcome.refinement = refined(scores_from_labels(
        rough, outcome.labels.size(), segment_.confidence.value_or(usual_confidence)));
    outcome.refinement.map.palette = std::move(rough.palette);
    return outcome;
  }

  [[nodiscard]] Outcome from_scribbles() const {
    LabelMap strokes = read_aligned(files_.scribbles, read_scribbles);
    Outcome outcome{.labels = close_gaps(strokes, files_.scribbles)};
    outcome.refinement = after_cuts(segment_scribbles(photograph_.view(), strokes, interactive()));
    outcome.refinement.map.palette = std::move(strokes.palette);
    return outcome;
  }

  [[nodiscard]] bool solves_again() const {
    return options_.crf != CrfKind::grid || options_.solver != ImageSolver::automatic;
  }

  [[nodiscard]] InteractiveOptions interactive() const {
    InteractiveOptions options{.keep_costs = solves_again() || options_.marginals,

                               .budget = options_.budget};
    options.smoothness = options_.grid.weight;
    if (!solves_again())
      options.max_iterations = options_.max_iterations.value_or(options.max_iterations);
    return options;
  }

  [[nodiscard]] Refinement after_cuts(Segmentation cuts) const {
    if (solves_again()) {
      RefineOptions options = options_;
      options.grid.weight = cuts.smoothness;
      return refine(photograph_.view(), UnaryCosts::from_costs(cuts.costs.view()), options);
    }
    Refinement result{.map = std::move(cuts.map)};
    if (options_.marginals) {
      const Neighbourhood around{options_.grid.connectivity};
      const EdgeWeights contrast = contrast_weights(
          photograph_.view(), {.neighbourhood = around, .threads = options_.budget.threads});
      const Grid grid{
          UnaryCosts::from_costs(cuts.costs.view()), {}, around, cuts.smoothness, contrast.view()};
      result.marginals = conditional_marginals(grid, result.map.labels);
    }
    return result;
  }

  const Segment& segment_;
  const SegmentFiles& files_;
  Photograph photograph_;
  RefineOptions options_;
};

// Faults that are found while solving do not know their file.
Outcome run_named(const Job& job, const SegmentFiles& files) {
  try {
    return job.run();
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (const std::string& name : {files.image, files.scribbles, files.unary, files.regions}) {
      if (!name.empty() && message.starts_with(name)) throw;
    }
    throw InputError(files.unary.empty() ? files.image : files.unary, 0, message);
  }
}

}  // namespace

SegmentReport segment_image(const Segment& segment, const SegmentFiles& files,
                            std::size_t threads) {
  const Deadline clock({});
  for (const std::string& output : {files.labels, files.overlay, files.marginals}) {
    protect_inputs(output,
                   {files.image, files.scribbles, files.unary, files.regions, segment.model_file});
  }
  OutputFile labels_file(files.labels);
  std::optional<OutputFile> overlay_file;
  std::optional<OutputFile> marginals_file;
  if (!files.overlay.empty()) overlay_file.emplace(files.overlay);
  if (!files.marginals.empty()) marginals_file.emplace(files.marginals);

  const Job job(segment, files, threads);
  Outcome outcome = run_named(job, files);
  if (segment.refine.max_iterations && outcome.refinement.solver == ImageSolver::cut) {
    throw Error("--max-iterations does nothing here, as one cut is exact. Leave it out.");
  }
  LabelMap map = std::move(outcome.refinement.map);
  const PixelMarginals marginals = std::move(outcome.refinement.marginals);
  SegmentReport report{
      .files = files,
      .shape = map.shape,
      .labels = outcome.labels,
      .crf = segment.model ? name_of(segment.model->crf) : name_of(segment.refine.crf),
      .refinement = std::move(outcome.refinement)};
  report.pixels.resize(report.labels.size());
  for (State& label : map.labels) {
    ++report.pixels[label];
    label = report.labels[label];
  }

  if (marginals_file) write_npy(marginals.view(), *marginals_file, outcome.order);
  if (overlay_file) {
    const Image picture = overlay(job.photograph().view(), map);
    write_png(picture.view(), *overlay_file);
  }
  write_label_map(map, labels_file);
  if (job.photograph().exif_orientation != 1 && !segment.orientation) {
    report.note = "It was turned upright, as its EXIF tag says.";
  }
  report.unknown = outcome.unknown;
  if (report.unknown) {
    report.note += fmt::format("{}The value {} was taken as unknown.",
                               report.note.empty() ? "" : " ", *report.unknown);
  }
  report.seconds = clock.seconds_used();
  return report;
}

}  // namespace sepset::cli
