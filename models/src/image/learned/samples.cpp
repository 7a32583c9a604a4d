#include "learned/samples.hpp"

#include <cmath>

#include "learned/features.hpp"

namespace sepset::learned {
namespace {

// The pixels of a label are cut into equal runs, and one is drawn from each.
struct Stratum {
  std::size_t pixels = 0;
  std::size_t wanted = 0;
  std::size_t seen = 0;
  std::size_t taken = 0;
  std::size_t next = 0;   // The rank of the next to take.
  std::size_t group = 0;  // That is being filled.

  void draw(Random& random) {
    const std::size_t begin = taken * pixels / wanted;
    next = begin + random.below((taken + 1) * pixels / wanted - begin);
  }
};

struct Moments {
  std::vector<double> means;
  std::vector<double> deviations;
};

// Of the first `count` features.
Moments moments_of(const std::vector<PixelGroup>& groups, std::size_t count, std::size_t size) {
  Moments moments{std::vector<double>(count, 0), std::vector<double>(count, 0)};
  double total = 0;
  for (const PixelGroup& group : groups) {
    for (std::size_t row = 0; row < group.rows; ++row) {
      const float* const values = &group.features[row * size];
      for (std::size_t k = 0; k < count; ++k) {
        moments.means[k] += group.importance * values[k];
        moments.deviations[k] += group.importance * values[k] * values[k];
      }
      total += group.importance;
    }
  }
  // A floor keeps what is constant in training, such as the hue of grey, from being magnified.
  constexpr double least_variance = 1e-3;
  for (std::size_t k = 0; k < count; ++k) {
    moments.means[k] /= total;
    const double variance = moments.deviations[k] / total - moments.means[k] * moments.means[k];
    moments.deviations[k] = std::sqrt(std::max(variance, 0.0) + least_variance);
  }
  return moments;
}

// Each unit looks along a random direction among the standardised cues of its family, and bends at
// a random place near their mean.
std::vector<float> draw_units(const CueLayout& cues, const Moments& moments, Random& random) {
  const std::array<std::size_t, 4> bounds = {CueLayout::colour, cues.texture, cues.position,
                                             cues.size};
  std::vector<float> units(cues.size * num_units, 0);
  const auto add_direction = [&](std::size_t unit, std::size_t family, double length) {
    const double reach = length * std::sqrt(3.0 / (bounds[family + 1] - bounds[family]));
    for (std::size_t k = bounds[family]; k < bounds[family + 1]; ++k) {
      const double weight = random.uniform(-reach, reach) / moments.deviations[k];
      units[k * num_units + unit] = static_cast<float>(weight);
      units[unit] -= static_cast<float>(weight * moments.means[k]);
    }
  };
  constexpr std::array mixture = {0.7, 0.6, 0.3};  // Of the three, in a mixed unit.
  for (std::size_t family = 0, unit = 0; family < units_by_family.size(); ++family) {
    for (std::size_t k = 0; k < units_by_family[family]; ++k, ++unit) {
      units[unit] = static_cast<float>(random.uniform(-1, 1));
      for (std::size_t seen = 0; seen < mixture.size(); ++seen) {
        if (family == seen) add_direction(unit, seen, 1);
        if (family == mixture.size()) add_direction(unit, seen, mixture[seen]);
      }
    }
  }
  return units;
}

// A larger feature is less penalised. One score must hold its own against hundreds of weak cues.
float size_of(std::size_t feature, const CueClassifier& classifier) {
  if (feature >= FeatureLayout(classifier).own + classifier.channels) return 30;
  return feature == 0 ? 3 : 1;
}

}  // namespace

ImageSample sample_pixels(const CueClassifier& classifier, const CheckedImage& image,
                          std::size_t count, Random random) {
  const MeasuredImage measured(classifier, image.input, ThreadPool(1));
  std::vector<Stratum> strata;
  std::size_t labelled = 0;
  for (const State label : image.truth) {
    if (label == unmarked) continue;
    if (label >= strata.size()) strata.resize(label + 1);
    ++strata[label].pixels;
    ++labelled;
  }
  ImageSample sample;
  labelled = std::max<std::size_t>(labelled, 1);
  for (Stratum& stratum : strata) {
    const std::size_t fewest = count / 16;
    stratum.wanted = std::min(stratum.pixels, std::max(fewest, count * stratum.pixels / labelled));
    if (stratum.wanted > 0) stratum.draw(random);
    sample.class_pixels.push_back(stratum.pixels);
  }

  const FeatureLayout layout(classifier);
  const GridShape& shape = measured.shape();
  const std::size_t num_own = layout.size - layout.own;
  Buffer<float> own(shape.width * num_own);
  for (std::size_t y = 0; y < shape.height; ++y) {
    measured.read_own_values(y, own.data());  // Every row, so that every fault is found now.
    for (std::size_t x = 0; x < shape.width; ++x) {
      const State label = image.truth[shape.pixel(x, y)];
      if (label == unmarked) continue;
      Stratum& stratum = strata[label];
      if (stratum.seen++ != stratum.next) continue;
      const std::size_t row = stratum.taken % PixelGroup::max_rows;
      if (row == 0) {
        const std::size_t rows = std::min(PixelGroup::max_rows, stratum.wanted - stratum.taken);
        stratum.group = sample.groups.size();
        sample.groups.push_back({0, label, rows, 1.0 * stratum.pixels / stratum.wanted / labelled,
                                 Buffer<float>(rows * layout.size)});
      }
      float* const to = &sample.groups[stratum.group].features[row * layout.size];
      const CellCues& cues = measured.cues();
      std::copy_n(cues[cues.cells.pixel(x / classifier.cell, y / classifier.cell)], cues.size, to);
      std::copy_n(&own[x * num_own], num_own, to + layout.own);
      if (++stratum.taken < stratum.wanted) stratum.draw(random);
    }
  }
  return sample;
}

void complete_features(CueClassifier& classifier, std::vector<PixelGroup>& groups, Random random,
                       const ThreadPool& pool) {
  const FeatureLayout layout(classifier);
  classifier.units = draw_units(layout.cues, moments_of(groups, layout.units, layout.size), random);
  pool.for_each(groups.size(), [&](std::size_t k) {
    PixelGroup& group = groups[k];
    Buffer<float> units(group.rows * num_units);
    compute_units(classifier, group.features.data(), group.rows, layout.size, units.data());
    for (std::size_t row = 0; row < group.rows; ++row) {
      std::copy_n(&units[row * num_units], num_units,
                  &group.features[row * layout.size + layout.units]);
    }
  });

  const Moments moments = moments_of(groups, layout.size, layout.size);
  classifier.means = {0};
  classifier.scales = {size_of(0, classifier)};
  for (std::size_t k = 1; k < layout.size; ++k) {
    const double size = size_of(k, classifier);
    classifier.means.push_back(static_cast<float>(moments.means[k]));
    classifier.scales.push_back(static_cast<float>(size / moments.deviations[k]));
  }
  pool.for_each(groups.size(), [&](std::size_t g) {
    for (std::size_t row = 0; row < groups[g].rows; ++row) {
      float* const values = &groups[g].features[row * layout.size];
      for (std::size_t k = 0; k < layout.size; ++k)
        values[k] = (values[k] - classifier.means[k]) * classifier.scales[k];
    }
  });
}

void restore_unit_sizes(CueClassifier& classifier) {
  const std::size_t labels = classifier.weights.size() / classifier.scales.size();
  for (std::size_t k = 0; k < classifier.scales.size(); ++k) {
    const float size = size_of(k, classifier);
    classifier.scales[k] /= size;
    for (std::size_t a = 0; a < labels; ++a) classifier.weights[k * labels + a] *= size;
  }
}

}  // namespace sepset::learned
