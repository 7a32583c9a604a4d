#include "learned/features.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "learned/interpolation.hpp"
#include "learned/products.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset::learned {
namespace {

// Beyond this gap to the best label, a classifier's doubt says nothing more. It may be infinite.
constexpr float widest_gap = 10;

std::string title_of(const ScoreSource& source) {
  return source.name.empty() ? "scores" : "scores " + source.name;
}

// The image to measure: grey is read three times over.
ImageView checked_image(const CueClassifier& classifier, const ImageInput& input) {
  const ImageView& image = input.image;
  image.shape().check();
  if (image.shape().depth != 1) {
    throw Error(fmt::format("this is a volume of {} slices, but learned models are for 2-D images.",
                            image.shape().depth));
  }
  if (input.scores.size() != classifier.sources.size()) {
    throw Error(fmt::format("there are the scores of {} classifiers, but the model takes {}.",
                            input.scores.size(), classifier.sources.size()));
  }
  for (std::size_t k = 0; k < input.scores.size(); ++k) {
    const ScoreSource& source = classifier.sources[k];
    input.scores[k].values().require_shape("the " + title_of(source), image.shape(),
                                           source.channels);
  }
  if (image.channels() == 1 && classifier.channels == 3) {
    Strides strides = image.strides();
    strides.channel = 0;
    return {image.data(), image.type(), image.shape(), 3, strides};
  }
  image.require_shape("the image", image.shape(), classifier.channels);
  return image;
}

// The weights as padded rows, for features that have not been standardised.
Buffer<float> raw_weights(const CueClassifier& classifier, std::size_t labels) {
  const std::size_t stride = padded(labels);
  Buffer<float> raw(classifier.means.size() * stride, 0);
  for (std::size_t k = 0; k < classifier.means.size(); ++k) {
    for (std::size_t a = 0; a < labels; ++a) {
      const float weight = classifier.weights[k * labels + a] * classifier.scales[k];
      raw[k * stride + a] += weight;
      raw[a] -= weight * classifier.means[k];  // Feature 0 is the constant.
    }
  }
  return raw;
}

Buffer<float> score_cells(const CueClassifier& classifier, const CellCues& cues,
                          const float* weights, std::size_t stride, const ThreadPool& pool) {
  constexpr std::size_t block = 24;  // Its units stay in the first-level cache.
  const std::size_t count = cues.cells.pixels();
  Buffer<float> scores(count * stride, 0);
  pool.for_ranges(count, [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    Buffer<float> units(block * num_units);
    for (std::size_t first = begin; first < end; first += block) {
      const std::size_t rows = std::min(block, end - first);
      float* const sums = &scores[first * stride];
      compute_units(classifier, cues[first], rows, cues.size, units.data());
      add_product({cues[first], rows, cues.size, cues.size}, weights, sums, stride);
      add_product({units.data(), rows, num_units, num_units}, weights + cues.size * stride, sums,
                  stride);
    }
  });
  return scores;
}

}  // namespace

FeatureLayout::FeatureLayout(const CueClassifier& classifier)
    : cues(CueLayout::of(classifier.channels)),
      units(cues.size),
      own(units + num_units),
      size(own + classifier.channels) {
  for (const ScoreSource& source : classifier.sources) size += source.channels;
}

MeasuredImage::MeasuredImage(const CueClassifier& classifier, const ImageInput& input,
                             const ThreadPool& pool)
    : input_(&input),
      colours_(perceived_colours(checked_image(classifier, input), input.white, pool)),
      cues_(measure_cues(colours_, classifier.cell)),
      num_own_(FeatureLayout(classifier).size - FeatureLayout(classifier).own) {}

void MeasuredImage::read_own_values(std::size_t row, float* to) const {
  const std::size_t width = shape().width;
  for (std::size_t c = 0; c < colours_.channels; ++c, ++to) {
    const float* const values = colours_[c] + row * width;
    for (std::size_t x = 0; x < width; ++x) to[x * num_own_] = values[x];
  }
  Buffer<float> costs;
  for (const UnaryCosts& scores : input_->scores) {
    const std::size_t count = scores.num_labels();
    make_room(costs, width * count);
    scores.read_row(row, costs.data());
    for (std::size_t x = 0; x < width; ++x) {
      const std::span<const float> own(&costs[x * count], count);
      const float least = std::ranges::min(own);
      for (std::size_t a = 0; a < count; ++a)
        to[x * num_own_ + a] = std::max(least - own[a], -widest_gap);
    }
    to += count;
  }
}

void compute_units(const CueClassifier& classifier, const float* cues, std::size_t rows,
                   std::size_t step, float* to) {
  const std::span<float> units(to, rows * num_units);
  std::ranges::fill(units, 0.0F);
  add_product({cues, rows, classifier.units.size() / num_units, step}, classifier.units.data(), to,
              num_units);
  for (float& unit : units) unit = unit > 0 ? unit : 0;
}

Buffer<float> score_pixels(const CueClassifier& classifier, const MeasuredImage& image,
                           const ThreadPool& pool) {
  const FeatureLayout layout(classifier);
  const std::size_t labels = classifier.weights.size() / layout.size;
  const std::size_t stride = padded(labels);
  const std::size_t width = image.shape().width;
  const std::size_t num_own = layout.size - layout.own;
  const Buffer<float> weights = raw_weights(classifier, labels);
  const Buffer<float> cells = score_cells(classifier, image.cues(), weights.data(), stride, pool);

  Buffer<float> scores = PixelMarginals::allocate(image.shape(), labels).probabilities;
  pool.for_ranges(image.shape().height, [&](std::size_t, std::size_t begin, std::size_t end) {
    Interpolation smooth(image.shape(), classifier.cell, cells.data(), stride);
    Buffer<float> own(width * num_own);
    Buffer<float> sums(width * stride);
    for (std::size_t y = begin; y < end; ++y) {
      smooth.read_row(y, sums.data());
      image.read_own_values(y, own.data());
      add_product({own.data(), width, num_own, num_own}, &weights[layout.own * stride], sums.data(),
                  stride);
      for (std::size_t x = 0; x < width; ++x) {
        const std::span<const float> sum(&sums[x * stride], labels);
        const float best = std::ranges::max(sum);
        float* const to = &scores[(y * width + x) * labels];
        for (std::size_t a = 0; a < labels; ++a) to[a] = sum[a] - best;
      }
    }
  });
  return scores;
}

}  // namespace sepset::learned

std::vector<sepset::CueClassifier::Family> sepset::CueClassifier::families() const {
  const auto cues = learned::CueLayout::of(channels);
  std::vector<Family> list;
  const auto add = [&](std::string name, std::size_t size) {
    list.push_back(
        {std::move(name), list.empty() ? 0 : list.back().first + list.back().size, size});
  };
  add("bias", 1);
  add("colour", cues.texture - learned::CueLayout::colour);
  add("texture", cues.position - cues.texture);
  add("position", cues.size - cues.position);
  constexpr std::array names = {"colour", "texture", "position", "mixed"};
  for (std::size_t k = 0; k < names.size(); ++k) add(names[k], learned::units_by_family[k]);
  add("colour", channels);
  for (const ScoreSource& source : sources) add(learned::title_of(source), source.channels);
  return list;
}
