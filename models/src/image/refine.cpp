#include "sepset/models/image/refine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "regions/refine_regions.hpp"
#include "sepset/graph/grid/contrast.hpp"
#include "sepset/inference/dense_mean_field.hpp"
#include "sepset/inference/grid_engines.hpp"
#include "sepset/inference/moves.hpp"

namespace sepset {
namespace {

Refinement refine_densely(const ImageView& image, const UnaryCosts& unary,
                          const RefineOptions& options) {
  if (options.solver != ImageSolver::automatic && options.solver != ImageSolver::mean_field) {
    throw Error(fmt::format("the solver {} needs the grid CRF; the dense one has only mean field.",
                            name_of(options.solver)));
  }
  const DenseSmoothing& dense = options.dense;
  const double colour_width =
      dense.colour_width * (options.white ? *options.white : white_level(image)) / 255;
  DenseField field{unary,
                   {{GaussianKernel::spatial(dense.spatial_width), dense.spatial_weight},
                    {GaussianKernel::bilateral(dense.bilateral_width, image, colour_width),
                     dense.bilateral_weight}}};
  for (DenseTerm& term : field.terms) {
    term.kernel.spacing = options.spacing;
    term.compatibility = options.compatibility;
  }
  auto engine = limited_by<DenseOptions>(options);
  engine.marginals = options.marginals;
  DenseResult result = mean_field(field, engine);
  return {{unary.shape(), std::move(result.labels)},
          std::move(result.marginals),
          ImageSolver::mean_field,
          result.iterations,
          result.converged};
}

Refinement from(GridLabelling result) {
  return {.map = {.labels = std::move(result.labels)},
          .iterations = result.iterations,
          .converged = result.converged,
          .energy = result.energy,
          .lower_bound = result.lower_bound};
}

Refinement from(GridMarginals result) {
  return {.marginals = std::move(result.marginals),
          .iterations = result.iterations,
          .converged = result.converged};
}

Refinement solve(const Grid& grid, ImageSolver solver, const RefineOptions& options) {
  switch (solver) {
    case ImageSolver::mean_field:
      return from(mean_field(grid, limited_by<GridOptions>(options)));
    case ImageSolver::bp:
      return from(loopy_bp(grid, limited_by<GridOptions>(options)));
    case ImageSolver::gibbs: {
      GridGibbsOptions engine{.budget = options.budget, .seed = options.seed};
      engine.sweeps = options.max_iterations.value_or(engine.sweeps);
      GridSamples samples = gibbs(grid, engine);
      return {.marginals = std::move(samples.marginals), .iterations = samples.sweeps};
    }
    case ImageSolver::cut:
      return from(minimum_cut(grid, options.budget));
    case ImageSolver::swap:
      return from(swap_moves(grid, limited_by<MoveOptions>(options)));
    case ImageSolver::trws:
      return from(trws(grid, limited_by<GridTrwsOptions>(options)));
    default:
      return from(expansion_moves(grid, limited_by<MoveOptions>(options)));
  }
}

Refinement refine_on_grid(const ImageView& image, const UnaryCosts& unary,
                          const RefineOptions& options) {
  const Neighbourhood neighbourhood{options.grid.connectivity, options.spacing};
  EdgeWeights contrast =
      contrast_weights(image, {.neighbourhood = neighbourhood, .threads = options.budget.threads});
  if (options.crf == CrfKind::robust) round_weights(contrast);
  const Grid grid{unary, options.compatibility, neighbourhood, options.grid.weight,
                  contrast.view()};
  if (options.crf != CrfKind::grid) return refine_on_regions(image, grid, options);

  ImageSolver solver = options.solver;
  if (solver == ImageSolver::automatic) {
    const bool can_cut = grid.num_labels() == 2 && grid.weight >= 0 &&
                         grid.compatibility.kind() == CompatibilityKind::potts;
    solver = can_cut ? ImageSolver::cut : ImageSolver::expansion;
  }
  Refinement result = solve(grid, solver, options);
  result.solver = solver;
  result.map.shape = grid.shape();
  if (!result.energy) {
    result.map.labels = result.marginals.most_probable();
    result.energy = grid.energy(result.map.labels, options.budget.threads);
    if (!options.marginals) result.marginals = {};
  } else if (options.marginals) {
    result.marginals = conditional_marginals(grid, result.map.labels);
  }
  return result;
}

void softmin(std::span<float> costs) {
  const float least = std::ranges::min(costs);
  float total = 0;
  for (float& value : costs) {
    value = std::exp(least - value);
    total += value;
  }
  for (float& value : costs) value /= total;
}

}  // namespace

std::string_view name_of(CrfKind kind) {
  constexpr std::array names = {"dense", "grid", "superpixel", "robust"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(ImageSolver solver) {
  constexpr std::array names = {"auto", "mean-field", "bp",   "gibbs",
                                "cut",  "expansion",  "swap", "trws"};
  return names.at(static_cast<std::size_t>(solver));
}

Refinement refine(const ImageView& image, const UnaryCosts& unary, const RefineOptions& options) {
  unary.values().require_shape("the scores", image.shape());
  return options.crf == CrfKind::dense ? refine_densely(image, unary, options)
                                       : refine_on_grid(image, unary, options);
}

PixelMarginals conditional_marginals(const Grid& grid, std::span<const State> labels) {
  if (std::isinf(grid.energy(labels))) throw Impossible("the labelling is forbidden.");
  const GridShape& shape = grid.shape();
  const std::size_t count = grid.num_labels();
  PixelMarginals result = PixelMarginals::allocate(shape, count);
  float* const costs = result.probabilities.data();
  for (std::size_t row = 0; row < shape.rows(); ++row)
    grid.unary.read_row(row, costs + row * shape.width * count);

  const std::vector<Direction> directions = grid.directions();
  std::vector<float> weights(directions.size() * shape.width);
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    grid.read_weights(row, weights.data(), shape.width);
    for (std::size_t x = 0, p = row * shape.width; x < shape.width; ++x, ++p) {
      for (std::size_t d = 0; d < directions.size(); ++d) {
        const float weight = weights[d * shape.width + x];
        const std::size_t q = p + directions[d].offset;
        for (State label = 0; weight != 0 && label < count; ++label) {
          costs[p * count + label] += weight * grid.compatibility.cost(label, labels[q]);
          costs[q * count + label] += weight * grid.compatibility.cost(labels[p], label);
        }
      }
      softmin({costs + p * count, count});  // Its other edges belong to earlier pixels.
    }
  }
  return result;
}

}  // namespace sepset
