#include <algorithm>

#include "infer/methods.hpp"
#include "sepset/graph/incidence.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/inference/map_search.hpp"

namespace sepset {
namespace {

// The query's variables, nearest first, in a breadth-first search from one of them.
std::vector<Variable> by_distance(const Ragged<Variable>& neighbours,
                                  const std::vector<Variable>& query, Variable centre) {
  std::vector<std::size_t> ranks(neighbours.size(), neighbours.size());
  std::vector<Variable> reached = {centre};
  ranks[centre] = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Variable u : neighbours[reached[next]]) {
      if (ranks[u] < neighbours.size()) continue;
      ranks[u] = reached.size();
      reached.push_back(u);
    }
  }
  std::vector<Variable> sorted = query;
  std::ranges::stable_sort(sorted, {}, [&](Variable v) { return ranks[v]; });
  return sorted;
}

Evidence also_given(Evidence evidence, std::span<const Variable> variables,
                    const Assignment& states) {
  for (const Variable v : variables) evidence.observations.push_back({v, states[v]});
  return evidence;
}

// Maximises exactly over one block of the query after another, given the rest of it. Returns the
// score, or nothing if not even a single variable's sums fit the budget.
std::optional<double> ascend(const FactorGraph& graph, const InferOptions& options,
                             const Deadline& deadline, Assignment& states) {
  const std::vector<Variable>& query = options.query;
  const Ragged<Variable> neighbours = neighbours_of_variables(graph);
  Random random(options.seed);
  std::optional<double> score;
  std::size_t size = std::min<std::size_t>(16, query.size());
  // It ends when each variable has been in about three blocks in vain.
  for (std::size_t in_vain = 0; size > 0 && in_vain < 3 * query.size() && !deadline.passed();) {
    std::vector<Variable> block = by_distance(neighbours, query, query[random.below(query.size())]);
    const ExactOptions settings{
        .evidence = also_given(options.evidence, std::span(block).subspan(size), states),
        .budget = deadline.rest(0.5),
        .max_forecast = size > 1 ? 0.2 : 5};
    block.resize(size);
    try {
      const MapResult best = marginal_map(graph, block, settings);
      in_vain = best.log_score > score.value_or(forbidden) + 1e-9 ? 0 : in_vain + size;
      score = best.log_score;
      for (std::size_t k = 0; k < size; ++k) states[block[k]] = best.assignment[k];
    } catch (const TooLarge&) {
      size /= 2;
    } catch (const OutOfTime&) {
      break;
    }
  }
  return score;
}

}  // namespace

// It starts from the query's states in a likely full assignment.
InferResult search_marginal_map(const FactorGraph& graph, const InferOptions& options) {
  check_query(graph, options.query);
  const Deadline deadline(options.budget);
  Assignment states =
      search_map(graph,
                 {.evidence = options.evidence, .budget = deadline.rest(0.2), .seed = options.seed})
          .assignment;
  InferResult result{.guarantee = Guarantee::lower_bound,
                     .log_score = ascend(graph, options, deadline, states)};
  result.converged = result.log_score && !deadline.passed();
  if (!result.log_score) {
    result.guarantee = Guarantee::estimate;
    result.log_score =
        infer(graph, {.task = Task::log_partition,
                      .evidence = also_given(options.evidence, options.query, states),
                      .budget = deadline.rest(),
                      .seed = options.seed})
            .log_partition;
  }
  result.assignment.reserve(options.query.size());
  for (const Variable v : options.query) result.assignment.push_back(states[v]);
  return result;
}

}  // namespace sepset
