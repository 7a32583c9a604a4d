#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include "sepset/graph/grid.hpp"
#include "sepset/graph/grid/pixel_marginals.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/grid_results.hpp"

// The local engines on a Grid. Their updates are those that a FactorGraph gets, on a layout that
// needs no tables and no indices. However short the time, each makes one iteration. If the
// compatibility forbids pairs of labels, each throws Error unless it finds an allowed labelling.
namespace sepset {

enum class Precision {
  // float32, unless the grid is small, the tolerance needs more, or an edge can cost over 1000
  // (for sum-product, over 55).
  automatic,
  float32,
  float64,
};

struct GridTrwsOptions {
  Budget budget;
  std::size_t max_iterations = 1000;  // Each sweeps the pixels forward and back.
  // Converged when five iterations raise the bound by at most tolerance * (energy - bound), or when
  // energy - bound <= relative_gap * (bound - the sum of each pixel's lowest cost).
  double tolerance = 1e-4;
  double relative_gap = 1e-4;
  Precision precision = Precision::automatic;
  std::function<void(std::size_t iterations, double energy, double lower_bound)> progress;
};

// Sequential tree-reweighted message passing (Kolmogorov, 2006). It gives the best labelling that
// it met, and a lower bound that holds whenever it stops. The guarantee is exact if they meet.
[[nodiscard]] GridLabelling trws(const Grid& grid, const GridTrwsOptions& options = {});

// Where an engine stopped. A run by the same engine on a grid of the same shape goes on from there;
// any other run starts afresh.
struct GridWarmStart {
  std::vector<std::size_t> key;
  std::tuple<Buffer<float>, Buffer<double>> numbers;
};

// For belief propagation and mean field.
struct GridOptions {
  Budget budget;
  std::size_t max_iterations = 100;  // Each updates every pixel once.
  double tolerance = 1e-3;           // Converged when residual <= tolerance.
  // BP's weight of the old log message, in [0, 1). By default the engine sets it as it goes.
  std::optional<double> damping;
  Precision precision = Precision::automatic;
  GridWarmStart* warm_start = nullptr;  // It is read, and then replaced.
  bool edge_costs = false;              // Whether the marginals come with each of these.
  bool label_pairs = false;
  std::function<void(std::size_t iterations, double residual)> progress;
};

// The statistics are those of the engine's beliefs. At a fixed point they give the gradient of its
// log Z: minus the marginals in the unary costs, and minus the other two in w and in V.
struct GridMarginals {
  PixelMarginals marginals;
  double log_partition = 0;
  Guarantee guarantee = Guarantee::estimate;  // Of log_partition.
  bool converged = false;
  std::size_t iterations = 0;
  double residual = 0;  // The last iteration's largest change, as in loopy_bp.hpp.

  Buffer<float> edge_costs;         // [direction][pixel]: E[V(x_p, x_q)]; 0 with no neighbour.
  std::vector<double> label_pairs;  // [a][b]: Sum_(p < q) w_pq P(x_p = a, x_q = b)
};

// Sum-product. log Z is minus the Bethe free energy.
[[nodiscard]] GridMarginals loopy_bp(const Grid& grid, const GridOptions& options = {});
// Max-product. TRW-S is nearly always better.
[[nodiscard]] GridLabelling max_product_bp(const Grid& grid, const GridOptions& options = {});
// Coordinate ascent from each pixel's own distribution; the first iterations bring strong edges in
// by degrees. log Z is a lower bound.
[[nodiscard]] GridMarginals mean_field(const Grid& grid, const GridOptions& options = {});

struct GridGibbsOptions {
  Budget budget;
  std::size_t chains = 4;              // Each starts from its own draw of every pixel's own costs.
  std::size_t sweeps = 100;            // Of each chain, that count.
  std::optional<std::size_t> burn_in;  // By default a quarter of the sweeps.
  std::uint64_t seed = 0;
  Precision precision = Precision::automatic;
  std::function<void(std::size_t sweeps)> progress;  // Of all chains, burn-in included.
};

struct GridSamples {
  PixelMarginals marginals;         // Means of the distributions that were drawn from.
  std::vector<Assignment> samples;  // The last of each chain; fewer if time ran out.
  std::size_t sweeps = 0;           // That counted, over all chains.
  // From how the chains differ, so +inf for one chain. Each pixel has that of its least sure label:
  // these are the largest, and the mean over the pixels.
  double standard_error = 0;
  double mean_standard_error = 0;
};

[[nodiscard]] GridSamples gibbs(const Grid& grid, const GridGibbsOptions& options = {});

}  // namespace sepset
