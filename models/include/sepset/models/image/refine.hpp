#pragma once

#include <cstdint>
#include <optional>

#include "sepset/graph/grid.hpp"
#include "sepset/graph/grid/pixel_marginals.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/models/image/image.hpp"
#include "sepset/models/image/region_crf.hpp"

namespace sepset {

enum class CrfKind {
  dense,       // Every pair of pixels. It follows thin shapes and reaches far.
  grid,        // Neighbours only. It favours short borders that lie along edges.
  superpixel,  // The grid, held to one label in each region. It is far smaller to solve.
  robust,      // The grid, and a cost for each pixel that differs from its region, up to a limit.
};
[[nodiscard]] std::string_view name_of(CrfKind kind);

// The dense CRF has only mean field. On a grid, `automatic` is a cut for two labels with Potts
// costs, and otherwise expansion.
enum class ImageSolver { automatic, mean_field, bp, gibbs, cut, expansion, swap, trws };
[[nodiscard]] std::string_view name_of(ImageSolver solver);

// The defaults are those of pydensecrf's examples. A weight of 0 leaves its kernel out.
struct DenseSmoothing {
  double spatial_width = 3;  // In pixels, or in the units of the spacing.
  double spatial_weight = 3;
  double bilateral_width = 80;
  double colour_width = 13;  // Where white is 255.
  double bilateral_weight = 10;
};

struct GridSmoothing {
  double weight = 10;  // What it costs to part two neighbours of the same colour.
  Connectivity connectivity = Connectivity::corners;
};

struct RegionSmoothing {
  ImageView map;  // A whole number for each pixel's region. Without it, SLIC finds them.
  double size = SlicOptions().size;
  double compactness = SlicOptions().compactness;
  RegionConsistency consistency;  // For the robust CRF.
};

struct RefineOptions {
  CrfKind crf = CrfKind::dense;
  ImageSolver solver = ImageSolver::automatic;
  bool marginals = false;
  std::optional<std::size_t> max_iterations;  // By default 5 for the dense CRF, else the engine's.
  DenseSmoothing dense;
  GridSmoothing grid;  // For the CRFs with regions too.
  RegionSmoothing regions;
  Compatibility compatibility;
  Spacing spacing;
  std::optional<double> white;  // The image's value for full brightness; by default white_level().
  std::uint64_t seed = 0;       // For Gibbs sampling.
  Budget budget;
};

struct Refinement {
  LabelMap map;
  // On request. A solver that seeks one labelling gives conditional_marginals().
  PixelMarginals marginals;
  ImageSolver solver = ImageSolver::automatic;  // The one that ran.
  std::size_t iterations = 0;
  bool converged = false;             // The dense CRF and Gibbs sampling do not check.
  std::optional<double> energy;       // Of the labels, unless the CRF is dense.
  std::optional<double> lower_bound;  // On the least energy, from TRW-S.
};

// Smooths a classifier's output so that it follows the image. Both are views of the caller's
// memory.
[[nodiscard]] Refinement refine(const ImageView& image, const UnaryCosts& unary,
                                const RefineOptions& options = {});

// The distribution of each pixel if all others keep their labels. It is surer than the marginal.
[[nodiscard]] PixelMarginals conditional_marginals(const Grid& grid, std::span<const State> labels);

}  // namespace sepset
