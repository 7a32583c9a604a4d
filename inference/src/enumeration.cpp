#include "sepset/inference/enumeration.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sepset {
namespace {

// The next assignment in lexicographic order, or false after the last.
bool advance(const FactorGraph& graph, Assignment& assignment) {
  for (auto v = static_cast<Variable>(assignment.size()); v-- > 0;) {
    if (++assignment[v] < graph.num_states(v)) return true;
    assignment[v] = 0;
  }
  return false;
}

// Calls visit(assignment, log score) for every assignment that is not forbidden.
void for_each_assignment(const FactorGraph& graph, const EnumerationOptions& options, auto visit) {
  double count = 1;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    count *= static_cast<double>(graph.num_states(v));
  }
  if (count > options.max_assignments) {
    throw Error(fmt::format("the graph has {:.3g} assignments; enumeration is limited to {:.3g}.",
                            count, options.max_assignments));
  }
  const Deadline deadline(options.budget);
  Assignment assignment(graph.num_variables());
  for (bool more = true; more; more = advance(graph, assignment)) {
    if (deadline.passed()) throw OutOfTime();
    const double log_score = graph.log_score(assignment);
    if (log_score != forbidden) visit(assignment, log_score);
  }
}

}  // namespace

double enumerate_log_partition(const FactorGraph& graph, const EnumerationOptions& options) {
  double peak = forbidden;
  double sum = 0;  // Of exp(score - peak).
  for_each_assignment(graph, options, [&](const Assignment& /*assignment*/, double log_score) {
    if (log_score > peak) {
      sum *= std::exp(peak - log_score);
      peak = log_score;
    }
    sum += std::exp(log_score - peak);
  });
  return peak + std::log(sum);
}

MarginalsResult enumerate_marginals(const FactorGraph& graph, const EnumerationOptions& options) {
  const Deadline deadline(options.budget);
  MarginalsResult result{.log_partition = enumerate_log_partition(graph, options)};
  if (result.log_partition == forbidden) throw Impossible();
  result.variables = variable_rows(graph);
  result.factors = factor_rows(graph);
  const EnumerationOptions rest{options.max_assignments, deadline.rest()};
  for_each_assignment(graph, rest, [&](const Assignment& assignment, double log_score) {
    const double probability = std::exp(log_score - result.log_partition);
    for (Variable v = 0; v < graph.num_variables(); ++v) {
      result.variables[v][assignment[v]] += probability;
    }
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      result.factors[f][graph.entry(f, assignment)] += probability;
    }
  });
  return result;
}

MapResult enumerate_map(const FactorGraph& graph, const EnumerationOptions& options) {
  MapResult best{.log_score = forbidden};
  for_each_assignment(graph, options, [&](const Assignment& assignment, double log_score) {
    if (log_score > best.log_score) best = {.assignment = assignment, .log_score = log_score};
  });
  if (best.log_score == forbidden) throw Impossible();
  return best;
}

}  // namespace sepset
