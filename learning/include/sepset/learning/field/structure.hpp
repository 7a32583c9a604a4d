#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#include "sepset/graph/structure/network.hpp"
#include "sepset/learning/field/samples.hpp"

// The edges of a pairwise Markov random field, from samples of it. They come in rising order, and
// do not depend on the number of threads.
namespace sepset {

struct StructureRun {
  std::size_t threads = 0;  // 0: one per core.
  std::stop_token stop;
  // Told the share of the work that is done, from one thread at a time.
  std::function<void(double)> on_progress;
};

// The tree of greatest likelihood, which is the spanning tree of most mutual information (Chow and
// Liu, 1968). A pair is counted on the rows that have both. One with no information is no edge.
[[nodiscard]] Topology chow_liu(const Samples& samples, const StructureRun& run = {});

// Whether an edge must be chosen from both of its ends, or from either.
enum class EdgeRule { both, either };
[[nodiscard]] std::string_view name_of(EdgeRule rule);

struct NeighbourhoodOptions {
  // The neighbours are then the lasso's own, with no pruning. Each regression minimises
  //   mean -log p(v | the rest) + penalty Sum_u sqrt(parameters of u) |effect of u|,
  // where |.| is the root mean square of the centred table on (u, v) under independence.
  std::optional<double> penalty;
  // Of the extended BIC, in which a neighbour costs  parameters log(samples) + 2 gamma
  // log(variables - 1)  in deviance. A larger one gives fewer edges.
  double gamma = 1;
  EdgeRule rule = EdgeRule::either;
};

// Regresses each variable on the others under a group lasso (Ravikumar, Wainwright and Lafferty,
// 2010). By default the penalty sits just above the noise, and what passes it is refitted without
// one and pruned by the extended BIC (Barber and Drton, 2015).
[[nodiscard]] Topology select_neighbourhoods(const Samples& samples,
                                             const NeighbourhoodOptions& options = {},
                                             const StructureRun& run = {});

}  // namespace sepset
