#include "sepset/models/image/learned/evaluation.hpp"

#include <fmt/core.h>

#include <mutex>
#include <numeric>

#include "learned/checked_examples.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

std::optional<double> share(std::size_t part, std::size_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

// A model that was trained without names has its numbers for them.
void check_names(const ImageModel& model, const ImageExamples& examples) {
  for (std::size_t k = 0; k < std::min(model.classes.size(), examples.classes.size()); ++k) {
    const std::string& name = model.classes[k];
    if (name == examples.classes[k] || name == std::to_string(k)) continue;
    throw Error(fmt::format("class {} of the images is {}, but that of the model is {}.", k,
                            in_quotes(examples.classes[k]), in_quotes(name)));
  }
}

}  // namespace

std::size_t PixelScores::pixels() const { return std::reduce(confusion.begin(), confusion.end()); }

std::size_t PixelScores::true_pixels(State label) const {
  const auto row = std::span(confusion).subspan(label * num_classes, num_classes);
  return std::reduce(row.begin(), row.end());
}

std::size_t PixelScores::predicted_pixels(State label) const {
  std::size_t count = 0;
  for (std::size_t row = 0; row < num_classes; ++row) count += confusion[row * num_classes + label];
  return count;
}

std::optional<double> PixelScores::recall(State label) const {
  return share(confusion[label * (num_classes + 1)], true_pixels(label));
}

std::optional<double> PixelScores::precision(State label) const {
  return share(confusion[label * (num_classes + 1)], predicted_pixels(label));
}

std::optional<double> PixelScores::iou(State label) const {
  const std::size_t both = confusion[label * (num_classes + 1)];
  return share(both, true_pixels(label) + predicted_pixels(label) - both);
}

double PixelScores::accuracy() const {
  std::size_t right = 0;
  for (State label = 0; label < num_classes; ++label) right += confusion[label * (num_classes + 1)];
  return share(right, pixels()).value_or(0);
}

double PixelScores::mean_iou() const {
  double sum = 0;
  std::size_t count = 0;
  for (State label = 0; label < num_classes; ++label) {
    const std::optional<double> own = iou(label);
    sum += own.value_or(0);
    count += own ? 1 : 0;
  }
  return count > 0 ? sum / static_cast<double>(count) : 0;
}

PixelScores evaluate_image_model(const ImageModel& model, const ImageExamples& examples,
                                 const Budget& budget) {
  model.check();
  check_names(model, examples);
  const std::size_t classes = model.classes.size();
  PixelScores scores{classes, std::vector<std::size_t>(classes * classes, 0)};
  ImageLabelOptions each{.budget = budget};
  each.budget.threads = 1;
  std::mutex mutex;
  const auto count = [&](std::size_t /*index*/, const learned::CheckedImage& image) {
    const Assignment labels = label_image(model, image.input, each).map.labels;
    const std::scoped_lock lock(mutex);
    for (std::size_t p = 0; p < labels.size(); ++p) {
      if (image.truth[p] != unmarked) ++scores.confusion[image.truth[p] * classes + labels[p]];
    }
  };
  learned::for_each_image(examples, learned::spread_indices(examples.size, examples.size), classes,
                          ThreadPool(budget.threads), budget.stop, count);
  if (scores.pixels() == 0) throw Error("there is nothing to score: every pixel is void.");
  return scores;
}

}  // namespace sepset
