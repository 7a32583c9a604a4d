#include "sepset/inference/trws.hpp"

#include <algorithm>
#include <cmath>

#include "local/forests.hpp"
#include "local/open_graph.hpp"
#include "local/schedules.hpp"
#include "map/descent.hpp"
#include "map/dual.hpp"
#include "sepset/inference/allowed_assignment.hpp"
#include "sepset/inference/tree_bp.hpp"

namespace sepset {
namespace {

MapResult on_forest(const FactorGraph& graph, const Deadline& deadline) {
  MapResult result = tree_map(graph, {.budget = deadline.rest()});
  result.upper_bound = result.log_score;
  return result;
}

MapResult with_cycles(const FactorGraph& graph, const TrwsOptions& options,
                      const Deadline& deadline) {
  map::Dual dual(graph, options.budget);
  const auto offer = [&](Assignment assignment, MapResult& result) {
    const double log_score = graph.log_score(assignment);
    if (log_score < result.log_score) return;
    result.assignment = std::move(assignment);
    result.log_score = log_score;
  };
  const map::DualSteps steps{.iterate = [&] { return dual.iterate(); },
                             .decode = [&](MapResult& result) { offer(dual.decode(), result); },
                             .is_close = map::close_gap};
  MapResult result = map::descend(steps, options.max_iterations, options.tolerance, deadline);

  if (result.log_score == forbidden) {
    auto allowed = find_allowed_assignment(graph, {.budget = deadline.rest(),
                                                   .preferred = &result.assignment,
                                                   .max_dead_ends = options.max_dead_ends});
    if (allowed) offer(std::move(*allowed), result);
    map::close_gap(result);
  }
  return result;
}

}  // namespace

MapResult trws(const FactorGraph& graph, const TrwsOptions& options) {
  local::check_tolerance(options.tolerance);
  local::check_iterations(options.max_iterations);
  const Deadline deadline(options.budget);
  throw_if_cancelled(options.budget.stop);
  const local::OpenGraph open(graph, options.evidence);
  MapResult result = local::find_cycle(open.graph()) ? with_cycles(open.graph(), options, deadline)
                                                     : on_forest(open.graph(), deadline);
  result.assignment = open.original_assignment(std::move(result.assignment));
  return result;
}

}  // namespace sepset
