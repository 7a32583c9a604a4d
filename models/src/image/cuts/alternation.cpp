#include "cuts/alternation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "cuts/mixture.hpp"
#include "cuts/outlines.hpp"
#include "cuts/regions.hpp"
#include "sepset/graph/grid/contrast.hpp"
#include "sepset/inference/moves.hpp"

namespace sepset::interactive {
namespace {

constexpr std::size_t coarsest_pixels = 40'000;
constexpr std::size_t most_free_pixels = 500'000;  // In a larger scene only the outlines move.
constexpr double usual_pixels = 100'000;           // Where the smoothness is as given.
constexpr std::size_t max_objections = 4;

// Nothing if one label's pins would hide all of another's, or all the free pixels.
std::optional<Scene> halved(const Scene& scene, std::size_t num_labels) {
  Scene half{halved(scene.colours)};
  half.pins.assign(half.shape().pixels(), unmarked);
  std::vector<std::uint8_t> is_lost(num_labels + 1);
  for_each_with_parent(scene.shape(), [&](std::size_t p, std::size_t parent) {
    if (scene.pins[p] != unmarked) half.pins[parent] = scene.pins[p];
    is_lost[std::min<std::size_t>(scene.pins[p], num_labels)] = 1;
  });
  for (const State pin : half.pins) is_lost[std::min<std::size_t>(pin, num_labels)] = 0;
  if (std::ranges::count(is_lost, 1) > 0) return std::nullopt;
  return half;
}

class Alternation {
 public:
  Alternation(const Guide& guide, const InteractiveOptions& options)
      : guide_(guide),
        options_(options),
        deadline_(options.budget),
        untimed_(options.budget),
        pool_(options.budget.threads),
        mixtures_(guide.num_labels) {
    untimed_.seconds = unlimited;
  }

  Estimate run(const Scene& scene) {
    std::optional<Scene> half;
    if (scene.shape().pixels() > coarsest_pixels) half = halved(scene, guide_.num_labels);
    Assignment labels = half ? enlarge(scene, run(*half).labels) : start(scene);

    const GridShape& shape = scene.shape();
    const Neighbourhood neighbourhood = neighbourhood_of(shape);
    const EdgeWeights weights = contrast_weights(
        scene.colours.view(), {.neighbourhood = neighbourhood, .threads = pool_.size()});
    // Outlines grow more slowly than areas, so this keeps their balance at any resolution.
    const double side = std::pow(shape.pixels(), shape.depth > 1 ? 1.0 / 3 : 0.5);
    Estimate estimate{std::move(labels), Planes(shape, guide_.num_labels),
                      options_.smoothness * side / std::sqrt(usual_pixels)};
    const Grid grid{.unary = UnaryCosts::from_costs(estimate.costs.view()),
                    .neighbourhood = neighbourhood,
                    .weight = estimate.smoothness,
                    .edge_weights = weights.view()};
    half ? refine(scene, grid, estimate) : iterate(scene, grid, estimate);
    return estimate;
  }

 private:
  Assignment start(const Scene& scene) {
    Estimate first = guide_.start(scene);
    prior_ = std::move(first.costs);
    return std::move(first.labels);
  }

  // Also enlarges the prior.
  Assignment enlarge(const Scene& scene, const Assignment& coarse) {
    prior_ = doubled(prior_, scene.shape());
    Assignment labels = scene.pins;
    for_each_with_parent(scene.shape(), [&](std::size_t p, std::size_t parent) {
      if (labels[p] == unmarked) labels[p] = coarse[parent];
    });
    return labels;
  }

  void iterate(const Scene& scene, const Grid& grid, Estimate& estimate) {
    std::optional<CutSolver> solver;
    const auto cut = [&] {
      fill_costs(scene, estimate.costs);
      if (guide_.num_labels > 2) {
        const bool is_whole = std::ranges::count(estimate.labels, unmarked) == 0;
        return tidied(scene, cut_once(grid, is_whole ? &estimate.labels : nullptr, untimed_));
      }
      if (!solver) return tidied(scene, solver.emplace(grid, untimed_).solve());
      solver->set_costs(grid.unary);
      return tidied(scene, solver->solve());
    };
    std::size_t objections = 0;
    for (std::size_t iteration = 0; iteration < options_.max_iterations; ++iteration) {
      fit_mixtures(scene.colours, estimate.labels);
      Assignment labels = cut();
      while (guide_.objects && objections < max_objections &&
             guide_.objects(scene, labels, prior_)) {
        ++objections;
        labels = cut();
      }
      std::swap(labels, estimate.labels);
      if (labels == estimate.labels || deadline_.passed()) break;
    }
  }

  void refine(const Scene& scene, const Grid& grid, Estimate& estimate) {
    fit_mixtures(scene.colours, estimate.labels);
    fill_costs(scene, estimate.costs);
    estimate.labels = tidied(scene, grid.num_pixels() > most_free_pixels || deadline_.passed()
                                        ? move_outlines(grid, estimate.labels, untimed_, pool_)
                                        : cut_once(grid, &estimate.labels, untimed_));
  }

  [[nodiscard]] Assignment tidied(const Scene& scene, Assignment labels) const {
    if (guide_.tidy) guide_.tidy(scene, labels);
    return labels;
  }

  // A label that has lost all its pixels keeps its last mixture.
  void fit_mixtures(const Planes& colours, const Assignment& labels) {
    std::vector<std::vector<std::uint32_t>> pixels(guide_.num_labels);
    for (std::uint32_t p = 0; p < labels.size(); ++p) {
      if (labels[p] != unmarked) pixels[labels[p]].push_back(p);
    }
    pool_.for_each(pixels.size(), [&](std::size_t label) {
      if (!pixels[label].empty()) mixtures_[label] = {colours, pixels[label], options_.components};
    });
  }

  void fill_costs(const Scene& scene, Planes& costs) const {
    pool_.for_ranges(scene.pins.size(), [&](std::size_t, std::size_t first, std::size_t end) {
      for (State label = 0; label < costs.channels; ++label) {
        const std::span<float> to = costs[label];
        const std::span<const float> prior = prior_[label];
        mixtures_[label].costs(scene.colours, first, to.subspan(first, end - first));
        for (std::size_t p = first; p < end; ++p) {
          const bool is_allowed = scene.pins[p] == unmarked || scene.pins[p] == label;
          to[p] = is_allowed ? to[p] + prior[p] : ruled_out;
        }
      }
    });
  }

  const Guide& guide_;
  const InteractiveOptions& options_;
  Deadline deadline_;
  Budget untimed_;  // For the cuts, without which there is no answer.
  ThreadPool pool_;
  Planes prior_{{}, 0};
  std::vector<Mixture> mixtures_;
};

}  // namespace

void check_job(const GridShape& shape, std::size_t channels, std::size_t num_labels,
               const InteractiveOptions& options) {
  if (!std::isfinite(options.smoothness) || options.smoothness < 0) {
    throw Error(
        fmt::format("the smoothness is {}, but must be finite and 0 or more.", options.smoothness));
  }
  if (options.components == 0) throw Error("components is 0, but must be 1 or more.");
  if (options.max_iterations == 0) throw Error("max_iterations is 0, but must be 1 or more.");
  const double bytes = shape.pixels() * (40.0 + 6.0 * channels + 12.0 * num_labels);
  if (bytes <= options.budget.bytes()) return;
  throw OverBudget(fmt::format("segmenting an image that is {} needs {}, and the budget is {}.",
                               shape.text(), format_bytes(bytes),
                               format_bytes(options.budget.bytes())));
}

Estimate alternate(const Scene& scene, const Guide& guide, const InteractiveOptions& options) {
  return Alternation(guide, options).run(scene);
}

}  // namespace sepset::interactive
