#include "sepset/inference/trws.hpp"

#include <algorithm>
#include <cmath>

#include "local/forests.hpp"
#include "local/open_graph.hpp"
#include "local/schedules.hpp"
#include "map/dual.hpp"
#include "sepset/inference/allowed_assignment.hpp"
#include "sepset/inference/tree_bp.hpp"

namespace sepset {
namespace {

constexpr std::size_t iterations_per_decoding = 5;

MapResult on_forest(const FactorGraph& graph, const Deadline& deadline) {
  MapResult result = tree_map(graph, {.budget = deadline.rest()});
  result.upper_bound = result.log_score;
  return result;
}

MapResult with_cycles(const FactorGraph& graph, const TrwsOptions& options,
                      const Deadline& deadline) {
  map::Dual dual(graph, options.budget);
  MapResult result{.log_score = forbidden, .guarantee = Guarantee::lower_bound, .converged = false};
  const auto offer = [&](Assignment assignment) {
    const double log_score = graph.log_score(assignment);
    if (log_score < result.log_score) return;
    result.assignment = std::move(assignment);
    result.log_score = log_score;
  };
  const auto may_go_on = [&] {
    return !deadline.passed() && result.iterations < options.max_iterations;
  };

  double bound = unlimited;
  do {
    const double earlier_bound = bound;
    do {
      bound = std::min(bound, dual.iterate());
    } while (++result.iterations % iterations_per_decoding != 0 && may_go_on());
    result.upper_bound = bound;
    offer(dual.decode());
    const double gap = result.log_score == forbidden ? 1 : bound - result.log_score;
    result.converged = result.iterations % iterations_per_decoding == 0 &&
                       earlier_bound - bound <= options.tolerance * gap;
  } while (!map::close_gap(result) && !result.converged && may_go_on());

  if (result.log_score == forbidden) {
    auto allowed = find_allowed_assignment(graph, {.budget = deadline.rest(),
                                                   .preferred = &result.assignment,
                                                   .max_dead_ends = options.max_dead_ends});
    if (allowed) offer(std::move(*allowed));
    map::close_gap(result);
  }
  return result;
}

}  // namespace

MapResult trws(const FactorGraph& graph, const TrwsOptions& options) {
  local::check_tolerance(options.tolerance);
  if (options.max_iterations == 0) throw Error("max_iterations is 0, but must be 1 or more.");
  const Deadline deadline(options.budget);
  throw_if_cancelled(options.budget.stop);
  const local::OpenGraph open(graph, options.evidence);
  MapResult result = local::find_cycle(open.graph()) ? with_cycles(open.graph(), options, deadline)
                                                     : on_forest(open.graph(), deadline);
  result.assignment = open.original_assignment(std::move(result.assignment));
  return result;
}

}  // namespace sepset
