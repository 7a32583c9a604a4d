#include "sepset/models/image/learned/training.hpp"

#include <fmt/core.h>

#include <cmath>
#include <mutex>
#include <numeric>

#include "learned/cue_fits.hpp"
#include "learned/dense_crf.hpp"
#include "learned/features.hpp"
#include "learned/region_model.hpp"
#include "learned/samples.hpp"
#include "sepset/learning/graph/training.hpp"

namespace sepset {
namespace learned {
namespace {

constexpr std::size_t usual_samples = 32768;  // Pixels for the fit of the cues, from all images.
constexpr double crf_l2 = 0.03;
// The CRF has so few weights that more images would only take longer.
constexpr std::size_t most_crf_images = 96;
constexpr double lattice_side = 40;  // The dense CRF is fitted on its square of an image's pixels.
// The side of the images that the default lengths are given for.
constexpr double usual_side = 256;

void check(const ImageExamples& examples, const ImageTrainingOptions& options) {
  FitOptions{.l2 = options.l2.value_or(0), .tolerance = options.tolerance}.check();
  const auto require = [](bool holds, std::string_view name, auto value, std::string_view rule) {
    if (!holds) throw Error(fmt::format("{} is {}, but must be {}.", name, value, rule));
  };
  require(examples.size > 0, "the number of images", examples.size, "at least 1");
  require(examples.classes.size() <= ImageModel::max_classes, "the number of classes",
          examples.classes.size(), fmt::format("at most {}", ImageModel::max_classes));
  require(options.balance >= 0 && options.balance <= 1, "the balance", options.balance,
          "from 0 to 1");
  const std::size_t cell = options.cell.value_or(4);
  require(cell > 0 && cell <= 4096 && cell % 4 == 0, "the cell", cell, "a multiple of 4, to 4096");
  const std::size_t region = options.region_size.value_or(1);
  require(region > 0 && region <= 4096, "the size of a region", region, "from 1 to 4096");
  for (const auto [position, colour] : options.kernels) {
    require(position >= 0.1 && position <= 1e9, "a kernel's width", position, "from 0.1 to 1e9");
    require(colour == 0 || (colour >= 0.1 && colour <= 1e9), "a kernel's width in colour", colour,
            "0, or from 0.1 to 1e9");
  }
}

// A loss that is not convex has no bound to converge to. It is done when it has stopped falling.
FitResult fit_until_level(const Problem& problem, FitOptions options) {
  constexpr std::size_t span = 10;  // Its plateaus are shorter.
  std::vector<double> values;
  options.stop_early = [&](const FitProgress& progress) {
    values.push_back(progress.objective);
    return values.size() > span && values[values.size() - 1 - span] - values.back() <=
                                       span * options.tolerance * values.back();
  };
  FitResult fitted = fit(problem, options);
  if (fitted.stop_reason == StopReason::stopped_early) fitted.stop_reason = StopReason::converged;
  return fitted;
}

class Trainer {
 public:
  Trainer(const ImageExamples& examples, const ImageTrainingOptions& options)
      : examples_(examples), options_(options), pool_(options.threads) {}

  ImageTrainingResult run() && {
    survey();
    read_samples();
    weigh_classes();
    complete_features(model_.classifier, groups_, Random(options_.seed), pool_);
    model_.crf = options_.crf;
    const std::vector<CueClassifier> held_out = fit_cues();
    groups_.clear();
    if (model_.crf == ImageCrf::dense) fit_dense_crf(held_out);
    if (model_.crf == ImageCrf::grid || model_.crf == ImageCrf::superpixel)
      fit_region_crf(held_out);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t label_limit() const {
    return examples_.classes.empty() ? ImageModel::max_classes : examples_.classes.size();
  }
  [[nodiscard]] std::size_t length(double usual) const {
    return std::max<std::size_t>(1, std::lround(usual * scale_));
  }
  void report(std::string_view stage, std::size_t steps) const {
    if (options_.on_progress) options_.on_progress(stage, steps);
  }

  // The first image says what all must have, and a few give the scale.
  void survey() {
    CueClassifier& classifier = model_.classifier;
    std::vector<std::size_t> pixels;
    for (const std::size_t index : spread_indices(examples_.size, 5)) {
      const CheckedImage example(examples_, index, label_limit());
      const ImageInput& input = example.input;
      pixels.push_back(input.image.shape().pixels());
      if (index > 0) continue;
      classifier.channels = input.image.channels() == 1 ? 3 : input.image.channels();
      for (std::size_t k = 0; k < input.scores.size(); ++k) {
        const bool is_named = k < examples_.classifiers.size();
        classifier.sources.push_back({is_named ? examples_.classifiers[k] : std::to_string(k + 1),
                                      input.scores[k].num_labels()});
      }
    }
    std::ranges::sort(pixels);
    scale_ = std::sqrt(pixels[pixels.size() / 2]) / usual_side;
    classifier.cell = options_.cell.value_or(4 * length(1));
  }

  void read_samples() {
    const std::size_t count = std::clamp<std::size_t>(usual_samples / examples_.size, 128, 4096);
    std::vector<ImageSample> samples(examples_.size);
    std::mutex mutex;
    std::size_t done = 0;
    for_each_image(examples_, spread_indices(examples_.size, examples_.size), label_limit(), pool_,
                   options_.stop, [&](std::size_t k, const CheckedImage& image) {
                     samples[k] = sample_pixels(model_.classifier, image, count,
                                                Random(options_.seed + 1 + k));
                     const std::scoped_lock lock(mutex);
                     report("reading", ++done);
                   });
    std::vector<std::size_t>& totals = result_.class_pixels;
    totals.resize(examples_.classes.size());
    for (std::size_t k = 0; k < samples.size(); ++k) {
      const std::vector<std::size_t>& own = samples[k].class_pixels;
      totals.resize(std::max(totals.size(), own.size()));
      std::transform(own.begin(), own.end(), totals.begin(), totals.begin(), std::plus());
      if (!own.empty()) labelled_.push_back(k);
      for (PixelGroup& group : samples[k].groups) {
        group.image = labelled_.size() - 1;
        groups_.push_back(std::move(group));
      }
    }
    if (const auto seen = std::ssize(totals) - std::ranges::count(totals, 0); seen < 2) {
      throw Error(fmt::format(
          "the labels hold {} besides void, which is {}, and training needs two. If {} is a class, "
          "choose another void label (--void).",
          seen == 0 ? "no class" : "only one class", examples_.void_label, examples_.void_label));
    }
    model_.classes = examples_.classes;
    while (model_.classes.size() < totals.size())
      model_.classes.push_back(std::to_string(model_.classes.size()));
    model_.void_label = examples_.void_label;
    model_.palette = examples_.palette;
    model_.palette.resize(std::min(model_.palette.size(), totals.size()));
  }

  void weigh_classes() {
    for (const std::size_t pixels : result_.class_pixels) {
      if (pixels > 0) model_.learnt.push_back(ranks_.size());
      ranks_.push_back(pixels > 0 ? model_.learnt.size() - 1 : unmarked);
    }
    for (PixelGroup& group : groups_) group.label = ranks_[group.label];
    std::vector<double> shares(model_.learnt.size(), 0);
    for (const PixelGroup& group : groups_)
      shares[group.label] += group.importance * group.rows / labelled_.size();
    double mean = 0;
    for (const double share : shares) {
      importances_.push_back(std::pow(share, -options_.balance));
      mean += share * importances_.back();
    }
    for (double& importance : importances_) importance /= mean;
    for (PixelGroup& group : groups_) group.importance *= importances_[group.label];
  }

  [[nodiscard]] FitOptions fit_options(std::string_view stage, double l2) const {
    return {.algorithm = Algorithm::lbfgs,
            .l2 = l2,
            .tolerance = options_.tolerance,
            .max_iterations = options_.max_iterations,
            .threads = options_.threads,
            .stop = options_.stop,
            .on_progress = [this, stage](const FitProgress& at) { report(stage, at.iteration); }};
  }

  void record(FitSummary summary) {
    if (!result_.converged()) summary.stop_reason = result_.stop_reason;
    static_cast<FitSummary&>(result_) = summary;
  }

  void count_weights(const auto& weights) {
    result_.num_weights += weights.size();
    result_.active_weights += weights.size() - std::ranges::count(weights, 0);
  }

  // Returns a classifier for each fold, if a CRF needs them.
  std::vector<CueClassifier> fit_cues() {
    CueClassifier& classifier = model_.classifier;
    CueFits fits(groups_, classifier.means.size(), model_.learnt.size());
    result_.l2 = options_.l2 ? *options_.l2 : fits.choose_l2(fit_options("held-out cues", 0));
    std::vector<CueClassifier> held_out;
    for (std::size_t fold = 0; fold < CueFits::num_folds && model_.crf != ImageCrf::none; ++fold) {
      record(fits.fit(fold, fit_options("held-out cues", result_.l2)));
      held_out.push_back(fits.with_weights(classifier, fold));
    }
    record(fits.fit(CueFits::no_fold, fit_options("cues", result_.l2)));
    classifier = fits.with_weights(classifier, CueFits::no_fold);
    restore_unit_sizes(classifier);
    count_weights(classifier.weights);
    return held_out;
  }

  // make(an image's labels, its colours, its held-out scores) for some of the images.
  template <class Example>
  std::vector<Example> crf_examples(std::span<const CueClassifier> held_out, auto make) const {
    const std::vector<std::size_t> ranks = spread_indices(labelled_.size(), most_crf_images);
    std::vector<std::size_t> indices = ranks;
    for (std::size_t& index : indices) index = labelled_[index];
    std::vector<Example> made(ranks.size());
    for_each_image(examples_, indices, model_.classes.size(), pool_, options_.stop,
                   [&](std::size_t k, const CheckedImage& image) {
                     Assignment truth = image.truth;
                     for (State& label : truth) label = label == unmarked ? label : ranks_[label];
                     const ThreadPool alone(1);
                     const CueClassifier& classifier = held_out[ranks[k] % held_out.size()];
                     const MeasuredImage measured(classifier, image.input, alone);
                     made[k] =
                         make(truth, measured.colours(), score_pixels(classifier, measured, alone));
                   });
    return made;
  }

  void fit_dense_crf(std::span<const CueClassifier> held_out) {
    std::vector<KernelWidths> kernels = options_.kernels;
    if (kernels.empty())
      kernels = {{std::max(1.0, 5 * scale_), 0}, {80 * scale_, 6}, {200 * scale_, 0}};
    const auto make = [&](const Assignment& truth, const Planes& colours, const auto& scores) {
      const auto step = std::lround(std::sqrt(colours.shape.pixels()) / lattice_side);
      return DenseExample(kernels, colours, scores, truth, importances_, std::max(step, 1L));
    };
    const DenseProblem problem(crf_examples<DenseExample>(held_out, make), kernels,
                               model_.learnt.size());
    const FitResult fitted = fit_until_level(problem, fit_options("CRF", crf_l2));
    record(fitted);
    model_.dense = problem.unpack(fitted.weights);
    count_weights(std::span(fitted.weights).first(problem.used_weights()));
  }

  void fit_region_crf(std::span<const CueClassifier> held_out) {
    const std::size_t size =
        options_.region_size.value_or(length(model_.crf == ImageCrf::grid ? 8 : 12));
    const auto make = [&](const Assignment& truth, const Planes& colours, const auto& scores) {
      RegionFeatures features(model_.crf, size, colours, scores, ThreadPool(1));
      features.label(truth);
      return features;
    };
    GraphExamples graphs;
    for (const RegionFeatures& features : crf_examples<RegionFeatures>(held_out, make))
      features.add_to(graphs);
    const GraphTrainingResult fitted = train_graph_crf(region_schema(model_.learnt.size()), graphs,
                                                       {.loss = GraphLoss::piecewise,
                                                        .fit = fit_options("CRF", crf_l2),
                                                        .unseen_weights = UnseenWeights::all});
    record(fitted);
    model_.regions = {size, calibrated(fitted.weights, graphs, importances_, pool_, options_.stop)};
    const std::size_t labels = model_.learnt.size();
    result_.num_weights += edge_cue_names.size() * labels * (labels - 1) / 2;
    result_.active_weights += model_.regions.weights.num_active() - labels;
  }

  const ImageExamples& examples_;
  const ImageTrainingOptions& options_;
  ThreadPool pool_;
  ImageTrainingResult result_;
  ImageModel& model_ = result_.model;
  double scale_ = 1;                   // Of the images, against the usual side.
  std::vector<std::size_t> labelled_;  // The images that are not all void.
  std::vector<PixelGroup> groups_;     // Each knows its image by its place in labelled_.
  std::vector<double> importances_;    // Of a pixel of each class.
  Assignment ranks_;                   // Of each class among those that are learnt.
};

}  // namespace
}  // namespace learned

ImageTrainingResult train_image_model(const ImageExamples& examples,
                                      const ImageTrainingOptions& options) {
  learned::check(examples, options);
  return learned::Trainer(examples, options).run();
}

}  // namespace sepset
