#include "regions/refine_regions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sepset/inference/gibbs.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"
#include "sepset/inference/moves.hpp"
#include "sepset/inference/trws.hpp"

namespace sepset {
namespace {

constexpr double pixel_tolerance = 1e-3;  // That of the grid's own engines.

Regions regions_for(const ImageView& image, const RefineOptions& options) {
  const RegionSmoothing& given = options.regions;
  if (!given.map.empty()) {
    given.map.require_shape("the region map", image.shape(), 1);
    return regions_of(given.map);
  }
  return slic(image, {.size = given.size,
                      .compactness = given.compactness,
                      .spacing = options.spacing,
                      .white = options.white,
                      .threads = options.budget.threads,
                      .stop = options.budget.stop});
}

// Pixels that forbid labels could leave their region none. Then it is split by their cheapest.
Regions with_allowed_labels(Regions regions, const UnaryCosts& unary) {
  const std::size_t labels = unary.num_labels();
  const std::size_t width = regions.shape.width;
  std::vector<bool> is_forbidden(regions.count * labels, false);
  Assignment cheapest(regions.of_pixel.size());
  std::vector<double> costs(width * labels);
  for (std::size_t row = 0, p = 0; row < regions.shape.rows(); ++row) {
    unary.read_row(row, costs.data());
    for (std::size_t x = 0; x < width; ++x, ++p) {
      const auto own = std::span(costs).subspan(x * labels, labels);
      cheapest[p] = static_cast<State>(std::ranges::min_element(own) - own.begin());
      for (std::size_t a = 0; a < labels; ++a) {
        if (std::isinf(own[a])) is_forbidden[regions.of_pixel[p] * labels + a] = true;
      }
    }
  }
  std::vector<bool> has_label(regions.count, false);
  for (std::size_t k = 0; k < is_forbidden.size(); ++k) {
    if (!is_forbidden[k]) has_label[k / labels] = true;
  }
  if (std::ranges::count(has_label, false) == 0) return regions;
  std::vector<std::int64_t> keys;
  for (const State region : regions.of_pixel) {
    const State part = has_label[region] ? 0 : cheapest[keys.size()];
    keys.push_back(static_cast<std::int64_t>(region * labels + part));
  }
  return regions_of({keys, regions.shape});
}

// The distribution of each variable if all others keep their states.
Marginals conditionals(const FactorGraph& graph, const Assignment& states) {
  Marginals rows = variable_rows(graph);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    const std::size_t entry = graph.entry(f, states);
    std::size_t step = table.size();
    for (const Variable v : scope) {
      step /= graph.num_states(v);
      for (std::size_t a = 0; a < rows[v].size(); ++a)
        rows[v][a] += table[entry + a * step - states[v] * step];
    }
  }
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    const double best = std::ranges::max(rows[v]);
    for (double& value : rows[v]) value = std::exp(value - best);
    const double total = std::reduce(rows[v].begin(), rows[v].end());
    for (double& value : rows[v]) value /= total;
  }
  return rows;
}

MarginalsResult find_marginals(const FactorGraph& graph, ImageSolver solver,
                               const RefineOptions& options) {
  const std::size_t sweeps = options.max_iterations.value_or(100);
  const Budget& budget = options.budget;
  if (solver == ImageSolver::gibbs)
    return gibbs(graph, {.budget = budget, .sweeps = sweeps, .seed = options.seed});
  if (solver == ImageSolver::bp)
    return loopy_bp(graph, {.budget = budget,
                            .max_iterations = sweeps,
                            .tolerance = pixel_tolerance,
                            .single_precision = true});
  return mean_field(graph,
                    {.budget = budget, .max_iterations = sweeps, .tolerance = pixel_tolerance});
}

MapResult find_best(const FactorGraph& graph, ImageSolver solver, const Assignment& start,
                    const RefineOptions& options) {
  if (solver == ImageSolver::cut) return minimum_cut(graph, {.budget = options.budget});
  if (solver == ImageSolver::trws) return trws(graph, limited_by<TrwsOptions>(options));
  auto engine = limited_by<MoveOptions>(options);
  engine.start = start.empty() ? nullptr : &start;
  return solver == ImageSolver::swap ? swap_moves(graph, engine) : expansion_moves(graph, engine);
}

// Sets the last variables, which are the regions', to their best states given the pixels.
void settle_regions(const FactorGraph& graph, std::size_t first, Assignment& states) {
  states.resize(graph.num_variables(), 0);
  const Marginals rows = conditionals(graph, states);
  for (std::size_t v = first; v < states.size(); ++v)
    states[v] = static_cast<State>(std::ranges::max_element(rows[v]) - rows[v].begin());
}

ImageSolver solver_for(const Grid& grid, const RefineOptions& options) {
  const bool is_robust = options.crf == CrfKind::robust;
  if (is_robust && options.solver == ImageSolver::cut)
    throw Error(
        "one cut cannot solve the robust CRF, whose regions have a state more. Use expansion.");
  if (options.solver != ImageSolver::automatic) return options.solver;
  if (is_robust) return grid.weight == 0 ? ImageSolver::trws : ImageSolver::expansion;
  const bool can_cut = grid.num_labels() == 2 && grid.weight >= 0 &&
                       grid.compatibility.kind() == CompatibilityKind::potts;
  return can_cut ? ImageSolver::cut : ImageSolver::expansion;
}

// Variable v is the label of region v or, in the robust CRF, of pixel v.
Refinement solve(const FactorGraph& graph, const Grid& grid, const RefineOptions& options,
                 Marginals& beliefs) {
  Refinement result{.solver = solver_for(grid, options)};
  const bool is_robust = options.crf == CrfKind::robust;
  Assignment& states = result.map.labels;
  if (result.solver < ImageSolver::cut) {
    MarginalsResult found = find_marginals(graph, result.solver, options);
    beliefs = std::move(found.variables);
    for (std::size_t v = 0; v < beliefs.size(); ++v)
      states.push_back(std::ranges::max_element(beliefs[v]) - beliefs[v].begin());
    if (is_robust) settle_regions(graph, grid.num_pixels(), states);
    result.iterations = found.iterations;
    result.converged = found.converged;
  } else {
    // No one move frees a region and relabels part of it, so the regions start free, round the
    // labels of the grid alone.
    if (is_robust && result.solver != ImageSolver::trws) {
      states = expansion_moves(grid, {.budget = options.budget}).labels;
      states.resize(graph.num_variables(), grid.num_labels());
    }
    MapResult found = find_best(graph, result.solver, states, options);
    states = std::move(found.assignment);
    if (options.marginals) beliefs = conditionals(graph, states);
    result.iterations = found.iterations;
    result.converged = found.converged;
    if (found.upper_bound) result.lower_bound = -*found.upper_bound;
  }
  result.energy = -graph.log_score(states);
  return result;
}

}  // namespace

void round_weights(EdgeWeights& weights) {
  const float step = std::ranges::max(weights.values) / 256;
  for (float& weight : weights.values) weight = step > 0 ? step * std::rint(weight / step) : 0;
}

Refinement refine_on_regions(const ImageView& image, const Grid& grid,
                             const RefineOptions& options) {
  const bool is_robust = options.crf == CrfKind::robust;
  Regions regions = regions_for(image, options);
  if (!is_robust) regions = with_allowed_labels(std::move(regions), grid.unary);
  FactorGraph graph = is_robust ? to_factor_graph(grid) : region_crf(grid, regions);
  if (is_robust) add_region_consistency(graph, regions, options.regions.consistency);

  Marginals beliefs;
  Refinement result = solve(graph, grid, options, beliefs);
  const Assignment states = std::move(result.map.labels);
  const std::size_t labels = grid.num_labels();
  result.map = {grid.shape(), Assignment(grid.num_pixels())};
  if (options.marginals) result.marginals = PixelMarginals::allocate(grid.shape(), labels);
  for (std::size_t p = 0; p < grid.num_pixels(); ++p) {
    const std::size_t v = is_robust ? p : regions.of_pixel[p];
    result.map.labels[p] = states[v];
    if (options.marginals)
      std::ranges::copy(beliefs[v], &result.marginals.probabilities[p * labels]);
  }
  return result;
}

}  // namespace sepset
