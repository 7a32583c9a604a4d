#include "learned/region_model.hpp"

#include <algorithm>
#include <cmath>

#include "learned/interpolation.hpp"
#include "regions/slic.hpp"
#include "sepset/graph/grid/contrast.hpp"
#include "sepset/learning/graph/predictor.hpp"
#include "sepset/learning/graph/training.hpp"

namespace sepset::learned {

namespace {

// A border's weights less those of its labels with themselves. Fitted alone, those hold how common
// each class is, which the cues' scores have counted already.
GraphWeights scores_plus(double strength, const GraphWeights& fitted) {
  const std::size_t labels = fitted.schema().num_states[0];
  std::vector<GraphWeights::Weight> list(labels);
  for (State a = 0; a < labels; ++a) list[a] = {RegionCrfWeights::region, a, {a}, 1};
  for (std::uint32_t cue = 0; cue < edge_cue_names.size(); ++cue) {
    const auto weight = [&](State a, State b) {
      return fitted.weight(RegionCrfWeights::border, cue, {a, b});
    };
    for (State a = 0; a < labels; ++a) {
      for (State b = a + 1; b < labels; ++b) {
        const double value = strength * (weight(a, b) - (weight(a, a) + weight(b, b)) / 2);
        list.push_back({RegionCrfWeights::border, cue, {a, b}, static_cast<float>(value)});
      }
    }
  }
  return GraphWeights(fitted.schema(), list);
}

}  // namespace

GraphSchema region_schema(std::size_t labels) {
  GraphSchema schema;
  const KindId region = schema.add_kind(labels);
  schema.add_group(
      {.name = "region", .kinds = {region}, .num_features = labels, .has_bias = false});
  schema.add_group({.name = "border",
                    .kinds = {region, region},
                    .num_features = edge_cue_names.size(),
                    .has_bias = false,
                    .tying = Tying::symmetric});
  return schema;
}

RegionFeatures::RegionFeatures(ImageCrf crf, std::size_t size, const Planes& colours,
                               std::span<const float> scores, const ThreadPool& pool)
    : regions_(crf == ImageCrf::grid ? square_regions(colours.shape, size)
                                     : slic(colours, {.size = static_cast<double>(size)}, pool)),
      num_labels_(scores.size() / colours.shape.pixels()) {
  const ImageView score_maps(scores, colours.shape, num_labels_);
  const std::vector<double> mean_scores = region_means(regions_, score_maps);
  scores_.assign(mean_scores.begin(), mean_scores.end());

  const EdgeWeights contrast = contrast_weights(colours.view(), {.threads = pool.size()});
  const Grid grid{.unary = UnaryCosts::from_scores(score_maps), .edge_weights = contrast.view()};
  const std::vector<RegionBorder> lengths = region_graph(regions_).borders;
  const std::vector<RegionBorder> smooth_lengths = region_graph(regions_, grid).borders;
  const std::vector<double> means = region_means(regions_, colours.view());
  constexpr double colour_width = 10;
  for (std::size_t k = 0; k < lengths.size(); ++k) {
    const RegionBorder& border = lengths[k];
    double squares = 0;
    for (std::size_t c = 0, n = colours.channels; c < n; ++c)
      squares += std::pow(means[border.first * n + c] - means[border.second * n + c], 2);
    const double length = border.length() / size;
    borders_.push_back(
        {border.first,
         border.second,
         {static_cast<float>(length), static_cast<float>(smooth_lengths[k].length() / size),
          static_cast<float>(length * std::exp(-std::sqrt(squares) / colour_width))}});
  }
}

void RegionFeatures::label(std::span<const State> truth) {
  std::vector<std::uint32_t> votes(regions_.count * num_labels_, 0);
  for (std::size_t p = 0; p < truth.size(); ++p) {
    if (truth[p] != unmarked) ++votes[regions_.of_pixel[p] * num_labels_ + truth[p]];
  }
  for (std::size_t r = 0; r < regions_.count; ++r) {
    const auto own = std::span(votes).subspan(r * num_labels_, num_labels_);
    const auto most = std::ranges::max_element(own);
    labels_.push_back(*most > 0 ? static_cast<State>(most - own.begin()) : unmarked);
  }
  regions_.of_pixel = Assignment();
}

void RegionFeatures::add_to(GraphExamples& examples) const {
  examples.add_graph();
  Assignment variables(regions_.count, unmarked);
  Assignment known;
  for (std::size_t r = 0; r < regions_.count; ++r) {
    if (!labels_.empty() && labels_[r] == unmarked) continue;
    if (!labels_.empty()) known.push_back(labels_[r]);
    variables[r] = examples.add_variable(0);
    const auto own = std::span(scores_).subspan(r * num_labels_, num_labels_);
    examples.add_factor(RegionCrfWeights::region, {variables[r]}, examples.add_dense_features(own));
  }
  for (const auto& [first, second, cues] : borders_) {
    if (variables[first] == unmarked || variables[second] == unmarked) continue;
    examples.add_factor(RegionCrfWeights::border, {variables[first], variables[second]},
                        examples.add_dense_features(std::span<const float>(cues)));
  }
  if (!labels_.empty()) examples.add_labels(known, 1.0 / std::max<std::size_t>(known.size(), 1));
}

GraphWeights calibrated(const GraphWeights& fitted, const GraphExamples& graphs,
                        std::span<const double> importances, const ThreadPool& pool,
                        const std::stop_token& stop) {
  constexpr std::array strengths = {0.0, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0};
  std::array<double, strengths.size()> accuracies{};
  pool.for_each(strengths.size(), [&](std::size_t k) {
    const GraphWeights weights = scores_plus(strengths[k], fitted);
    GraphPredictor predictor(weights, GraphLoss::bethe);
    for (std::size_t g = 0; g < graphs.num_graphs(); ++g) {
      throw_if_cancelled(stop);
      const Marginals beliefs = predictor.marginals(graphs, g).variables;
      for (std::size_t v = 0; v < beliefs.size(); ++v) {
        const State label = graphs.labels(g)[v];
        if (std::ranges::max_element(beliefs[v]) - beliefs[v].begin() == label)
          accuracies[k] += graphs.importance(g) * importances[label];
      }
    }
  });
  return scores_plus(strengths[std::ranges::max_element(accuracies) - accuracies.begin()], fitted);
}

PixelMarginals solve_region_crf(ImageCrf crf, const RegionCrfWeights& weights,
                                const Planes& colours, std::span<const float> scores,
                                const ThreadPool& pool) {
  const RegionFeatures features(crf, weights.size, colours, scores, pool);
  GraphExamples graph;
  features.add_to(graph);
  const Marginals beliefs =
      GraphPredictor(weights.weights, GraphLoss::bethe).marginals(graph, 0).variables;
  const std::vector<float> values(beliefs.values().begin(), beliefs.values().end());

  const GridShape& shape = colours.shape;
  const std::size_t labels = scores.size() / shape.pixels();
  PixelMarginals result = PixelMarginals::allocate(shape, labels);
  if (crf == ImageCrf::grid) {
    Interpolation smooth(shape, weights.size, values.data(), labels);
    for (std::size_t y = 0; y < shape.height; ++y)
      smooth.read_row(y, &result.probabilities[y * shape.width * labels]);
    return result;
  }
  for (std::size_t p = 0; p < shape.pixels(); ++p) {
    std::copy_n(&values[features.regions().of_pixel[p] * labels], labels,
                &result.probabilities[p * labels]);
  }
  return result;
}

}  // namespace sepset::learned
