#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "network.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

using namespace elimination;

Stages hold_back(Stages stages, std::span<const Variable> last) {
  for (const Variable v : last) {
    if (v >= stages.size()) {
      throw Error(fmt::format("variable {} is to go last, but there are only {} variables.", v,
                              stages.size()));
    }
    stages[v] |= final_stage;
  }
  return stages;
}

// The attempts take turns among the kinds of order, each time with other random settings.
GreedyOptions attempt_settings(const SizedNetwork& network, std::size_t attempt, Random& random) {
  GreedyOptions settings{.stages = Stages(network.size())};
  if (attempt == 0) return settings;
  settings.weighting = 0.5 * static_cast<double>(random.below(3));
  settings.noise = attempt % 2 == 0 ? 0.01 : random.uniform();
  if (attempt % 6 == 1) settings.stages = sweep_stages(network, random);
  if (attempt % 6 == 4) settings.stages = dissection_stages(network, 1 + random.below(4), random);
  return settings;
}

// For a graph so large that there is no time for a second greedy attempt.
EliminationOrder sweep_order(const SizedNetwork& network, std::span<const Variable> last,
                             Random& random) {
  const Stages stages = hold_back(sweep_stages(network, random), last);
  std::vector<Variable> order(network.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Variable v) { return stages[v]; });
  return measure(network, std::move(order));
}

bool is_cheaper(const EliminationOrder& a, const EliminationOrder& b) {
  return std::tie(a.total_tables, a.width) < std::tie(b.total_tables, b.width);
}

}  // namespace

EliminationOrder find_elimination_order(const FactorGraph& graph,
                                        const EliminationOptions& options) {
  const Deadline deadline(options.budget);
  const SizedNetwork network(graph);
  Random random(options.seed);
  const auto steps_to_stage = static_cast<double>(100 + 20 * network.neighbours.values().size());

  EliminationOrder best{.total_tables = unlimited};
  double steps = 0;
  for (std::size_t attempt = 0;; ++attempt) {
    GreedyOptions settings = attempt_settings(network, attempt, random);
    settings.stages = hold_back(std::move(settings.stages), options.last);
    settings.max_total = best.total_tables;
    settings.max_steps = options.max_steps - steps;
    GreedyResult result = greedy_order(network, settings, random, deadline);
    steps += result.steps + steps_to_stage;

    if (result.order && (attempt == 0 || is_cheaper(*result.order, best))) {
      best = std::move(*result.order);
    }
    const double worth = std::max(options.min_steps, options.steps_per_entry * best.total_tables);
    if (best.width > 1 && steps < std::min(worth, options.max_steps) && !deadline.passed())
      continue;
    if (attempt > 0 || best.largest_table < 1e6) return best;
    return std::min(best, sweep_order(network, options.last, random), is_cheaper);
  }
}

}  // namespace sepset
