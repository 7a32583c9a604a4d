#include "sepset/models/image/learned/model.hpp"

#include <fmt/core.h>

#include <cmath>

#include "learned/dense_crf.hpp"
#include "learned/features.hpp"
#include "learned/region_model.hpp"

namespace sepset {
namespace {

void require(bool holds, std::string_view part) {
  if (!holds) throw Error(fmt::format("the model's {} do not fit the rest of it.", part));
}

bool are_moderate(const auto& values, std::size_t count) {
  return values.size() == count &&
         std::ranges::all_of(values, [](double value) { return std::abs(value) <= 1e9; });
}

bool is_within(std::size_t value, std::size_t most) { return value >= 1 && value <= most; }

// From the labels of the weights to the classes.
ImageLabels in_classes(ImageLabels result, const ImageModel& model) {
  const std::size_t classes = model.classes.size();
  if (model.learnt.size() == classes) return result;
  for (State& label : result.map.labels) label = model.learnt[label];
  if (result.marginals.probabilities.empty()) return result;
  PixelMarginals all = PixelMarginals::allocate(result.map.shape, classes);
  std::ranges::fill(all.probabilities, 0.0F);
  for (std::size_t p = 0; p < result.map.labels.size(); ++p) {
    for (std::size_t k = 0; k < model.learnt.size(); ++k)
      all.probabilities[p * classes + model.learnt[k]] = result.marginals[p][k];
  }
  result.marginals = std::move(all);
  return result;
}

}  // namespace

std::string_view name_of(ImageCrf crf) {
  constexpr std::array names = {"none", "grid", "superpixel", "dense"};
  return names.at(static_cast<std::size_t>(crf));
}

void ImageModel::check() const {
  const std::size_t labels = learnt.size();
  require(is_within(classes.size(), max_classes) && is_within(labels, classes.size()) &&
              std::ranges::max(learnt) < classes.size() && crf <= ImageCrf::dense,
          "classes and kind");
  require(is_within(classifier.channels, UnaryCosts::max_labels) &&
              is_within(classifier.cell, GridShape::max_pixels) && classifier.cell % 4 == 0,
          "channels and cell");
  for (const ScoreSource& source : classifier.sources)
    require(is_within(source.channels, UnaryCosts::max_labels), "classifiers");
  const learned::FeatureLayout layout(classifier);
  require(are_moderate(classifier.units, layout.units * learned::num_units) &&
              are_moderate(classifier.means, layout.size) &&
              are_moderate(classifier.scales, layout.size) &&
              are_moderate(classifier.weights, layout.size * labels),
          "weights of the cues");
  if (crf == ImageCrf::dense) {
    require(std::abs(dense.trust) <= 1e9 && are_moderate(dense.bias, labels) &&
                are_moderate(dense.affinities, dense.kernels.size() * labels * labels),
            "weights of the kernels");
  } else if (crf != ImageCrf::none) {
    require(is_within(regions.size, GridShape::max_pixels) &&
                regions.weights.schema() == learned::region_schema(labels),
            "weights of the regions");
  }
}

ImageLabels label_image(const ImageModel& model, const ImageInput& input,
                        const ImageLabelOptions& options) {
  model.check();
  const ThreadPool pool(options.budget.threads);
  const learned::MeasuredImage image(model.classifier, input, pool);
  Buffer<float> scores = learned::score_pixels(model.classifier, image, pool);
  throw_if_cancelled(options.budget.stop);

  ImageLabels result{{image.shape(), {}, model.palette}};
  if (model.crf == ImageCrf::grid || model.crf == ImageCrf::superpixel) {
    result.marginals =
        learned::solve_region_crf(model.crf, model.regions, image.colours(), scores, pool);
    result.map.labels = result.marginals.most_probable();
    if (!options.marginals) result.marginals = {};
    return in_classes(std::move(result), model);
  }
  // The cues alone are a dense field without kernels.
  const DenseCrfWeights no_edges{.bias = std::vector<double>(model.learnt.size(), 0)};
  DenseResult solved =
      learned::solve_dense_crf(model.crf == ImageCrf::dense ? model.dense : no_edges,
                               image.colours(), std::move(scores), options);
  result.map.labels = std::move(solved.labels);
  result.marginals = std::move(solved.marginals);
  return in_classes(std::move(result), model);
}

}  // namespace sepset
