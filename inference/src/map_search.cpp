#include "sepset/inference/map_search.hpp"

#include <algorithm>
#include <deque>

#include "local/open_graph.hpp"
#include "map/dual.hpp"
#include "map/searcher.hpp"
#include "sepset/inference/trws.hpp"

namespace sepset {
namespace {

constexpr double dual_share = 0.25;  // Of the time.

// Without a time limit, each thread takes at least `patience` times the steps that led to the best
// score, and steps_per_factor, but no more than most_steps.
constexpr double patience = 4;
constexpr double steps_per_factor = 3e5;
constexpr double most_steps = 2e10;

// Each round, every thread improves a copy of the best assignment, and the copies are recombined.
void search(const FactorGraph& graph, const MapSearchOptions& options, const Deadline& deadline,
            MapResult& result) {
  const ThreadPool pool(options.budget.threads);
  const map::Landscape landscape(graph);
  const map::Couplings couplings(landscape);
  Random random(options.seed);
  std::deque<map::Searcher> searchers;
  for (std::size_t k = 0; k < pool.size(); ++k) {
    searchers.emplace_back(landscape, couplings, deadline, random.below(~std::size_t{0}));
  }

  double enough = steps_per_factor * static_cast<double>(graph.num_factors());
  for (double steps = 0; !map::close_gap(result) && !deadline.passed(); ++result.iterations) {
    if (options.budget.seconds == unlimited && steps > std::min(enough, most_steps)) break;
    std::vector<Assignment> copies(pool.size(), result.assignment);
    std::vector<std::uint8_t> solved(pool.size());
    pool.for_each(pool.size(), [&](std::size_t k) {
      solved[k] = searchers[k].run(copies[k], 1 + steps / 16) ? 1 : 0;
    });
    steps = searchers[0].steps();
    result.assignment =
        std::ranges::max(copies, {}, [&](const Assignment& copy) { return graph.log_score(copy); });
    for (const Assignment& copy : copies) landscape.recombine(result.assignment, copy);

    const double earlier = std::exchange(result.log_score, graph.log_score(result.assignment));
    if (std::ranges::max(solved) != 0) result.upper_bound = result.log_score;
    if (result.log_score <= earlier + map::rounding_error(earlier)) continue;
    enough = std::max(enough, patience * steps);
    if (options.progress)
      options.progress(result.log_score, result.upper_bound.value_or(unlimited));
  }
}

}  // namespace

MapResult search_map(const FactorGraph& graph, const MapSearchOptions& options) {
  const Deadline deadline(options.budget);
  const local::OpenGraph open(graph, options.evidence);
  MapResult result =
      trws(open.graph(),
           {.budget = deadline.rest(dual_share), .tolerance = 1e-3, .max_dead_ends = 1000});
  if (options.progress) options.progress(result.log_score, result.upper_bound.value_or(unlimited));
  result.iterations = 0;
  result.converged = result.guarantee == Guarantee::exact;
  if (!result.converged && !deadline.passed()) search(open.graph(), options, deadline, result);
  if (result.log_score == forbidden) {
    throw OutOfTime(
        "the search reached its limit before it found an assignment that no factor forbids. There "
        "may be none; a longer time limit may tell.");
  }
  result.assignment = open.original_assignment(std::move(result.assignment));
  return result;
}

}  // namespace sepset
