#include "sepset/inference/join_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "join_graph/choose_buckets.hpp"
#include "join_graph/cluster_messages.hpp"
#include "join_graph/importance_sampler.hpp"
#include "reduction.hpp"

namespace sepset {
namespace {

// Moves `mean` toward `latest` by that share of the way.
void blend(Marginals& mean, const Marginals& latest, double share) {
  std::ranges::transform(mean.values(), latest.values(), mean.values().begin(),
                         [&](double old, double now) { return std::lerp(old, now, share); });
}

double largest_change(const Marginals& before, const Marginals& after) {
  double change = 0;
  for (std::size_t k = 0; k < before.values().size(); ++k) {
    change = std::max(change, std::abs(before.values()[k] - after.values()[k]));
  }
  return change;
}

// The step shrinks whenever things get worse. The bound is the least seen. Sum-product that keeps
// swinging is answered by a running mean, which is nearer the truth than its last state.
JoinGraphResult iterate(const FactorGraph& graph, const MiniBuckets& buckets,
                        ClusterMessages& messages, const JoinGraphOptions& options,
                        const Deadline& deadline) {
  Marginals variables = variable_rows(graph);
  Marginals factors = options.factor_marginals ? factor_rows(graph) : Marginals();
  JoinGraphResult result{{.variables = variables, .factors = factors, .converged = false}};
  const bool is_bound = messages.agreement() == Agreement::bound;
  double step = 1;
  double setbacks = 0;
  double last_merit = unlimited;
  try {
    while (!result.converged && result.iterations < options.max_iterations) {
      const double log_partition = messages.forward(step, deadline);
      if (log_partition == forbidden) throw Impossible();
      const Marginals before = variables;
      messages.backward(variables, factors, deadline);
      const double change = largest_change(before, variables) / step;
      result.converged = buckets.is_exact() || change <= options.tolerance;

      const double merit = is_bound ? log_partition : change;
      const bool is_worse = result.iterations > 1 && merit > last_merit + 1e-9;
      setbacks = is_worse ? setbacks + 1 : 0.9 * setbacks;
      step = std::clamp(step * (is_worse ? 0.7 : 1.05), is_bound ? 0.01 : 0.3, 1.0);
      last_merit = merit;

      double share = result.converged ? 1 : 1 / (1 + setbacks);
      const bool is_least = result.iterations == 0 || log_partition <= result.log_partition;
      if (is_bound) share = static_cast<double>(is_least);
      result.log_partition = std::lerp(result.log_partition, log_partition, share);
      if (is_least) messages.remember();
      blend(result.variables, variables, share);
      blend(result.factors, factors, share);
      ++result.iterations;
    }
  } catch (const OutOfTime&) {
    if (result.iterations == 0) throw;
  }
  result.guarantee = is_bound ? Guarantee::upper_bound : Guarantee::estimate;
  if (buckets.is_exact()) result.guarantee = Guarantee::exact;
  result.largest_table = static_cast<std::size_t>(buckets.largest_cluster);
  return result;
}

void check_tolerance(double tolerance) {
  if (tolerance >= 0) return;
  throw Error(fmt::format("the tolerance is {}, but must be 0 or more.", tolerance));
}

Reduction reduce_possible(const FactorGraph& graph, const JoinGraphOptions& options) {
  throw_if_cancelled(options.budget.stop);
  Reduction reduction = reduce(graph, options.evidence, options.factor_marginals);
  if (reduction.log_constant == forbidden) throw Impossible();
  return reduction;
}

void expand(const Reduction& reduction, const FactorGraph& graph, JoinGraphResult& result) {
  result.log_partition += reduction.log_constant;
  result.variables = reduction.expand_variables(graph, result.variables);
}

JoinGraphResult solve(const FactorGraph& graph, Agreement agreement,
                      const JoinGraphOptions& options) {
  if (options.max_iterations == 0) throw Error("max_iterations is 0, but must be at least 1.");
  check_tolerance(options.tolerance);
  const Deadline deadline(options.budget);
  const ThreadPool pool(options.budget.threads);
  const Reduction reduction = reduce_possible(graph, options);
  const MiniBuckets buckets = choose_buckets(reduction.graph, options, deadline, pool);
  ClusterMessages messages(reduction.graph, buckets, agreement, pool);
  JoinGraphResult result = iterate(reduction.graph, buckets, messages, options, deadline);
  expand(reduction, graph, result);
  if (options.factor_marginals) result.factors = reduction.expand_factors(graph, result.factors);
  return result;
}

}  // namespace

JoinGraphResult join_graph_propagation(const FactorGraph& graph, const JoinGraphOptions& options) {
  return solve(graph, Agreement::sum_product, options);
}

JoinGraphResult weighted_mini_buckets(const FactorGraph& graph, const JoinGraphOptions& options) {
  return solve(graph, Agreement::bound, options);
}

ImportanceResult importance_sampling(const FactorGraph& graph, const ImportanceOptions& options) {
  if (options.samples == 0) throw Error("the number of samples is 0, but must be at least 1.");
  check_tolerance(options.tolerance);
  const Deadline deadline(options.budget);
  const ThreadPool pool(options.budget.threads);
  const JoinGraphOptions proposal{.evidence = options.evidence,
                                  .budget = deadline.rest(0.5),
                                  .max_table = options.max_table,
                                  .max_iterations = 10,
                                  .seed = options.seed};
  const Deadline tuning(proposal.budget);
  const Reduction reduction = reduce_possible(graph, proposal);
  const MiniBuckets buckets = choose_buckets(reduction.graph, proposal, tuning, pool);
  ClusterMessages messages(reduction.graph, buckets, Agreement::bound, pool);
  ImportanceResult result{iterate(reduction.graph, buckets, messages, proposal, tuning)};
  result.upper_bound = result.log_partition;
  result.standard_errors = variable_rows(reduction.graph);
  if (!buckets.is_exact()) {
    messages.recall(deadline);
    sample_importance(reduction.graph, buckets, messages, options, deadline, pool, result);
  }
  expand(reduction, graph, result);
  result.upper_bound += reduction.log_constant;
  result.standard_errors = reduction.expand_variables(graph, result.standard_errors, 0);
  return result;
}

}  // namespace sepset
