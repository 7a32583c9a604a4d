#include "sepset/inference/join_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "join_graph/cluster_messages.hpp"
#include "reduction.hpp"
#include "sepset/graph/structure/elimination.hpp"

namespace sepset {
namespace {

constexpr std::size_t default_memory = std::size_t{256} << 20;
constexpr double expected_iterations = 25;

// Those with the largest tables that the budget allows.
MiniBuckets choose_buckets(const FactorGraph& graph, const JoinGraphOptions& options,
                           const Deadline& deadline) {
  const EliminationOrder order = find_elimination_order(
      graph, {.max_steps = 5e7, .seed = options.seed, .budget = deadline.rest(0.1)});
  const bool is_chosen = options.max_table > 0;
  MiniBuckets best(graph, order.variables, static_cast<double>(options.max_table));
  const double least = ClusterMessages::bytes_for(graph, best);
  if (least > options.budget.bytes()) {
    throw Error(fmt::format(
        "a join graph with tables of {:.0f} entries needs {} of memory, and the budget is {}.",
        best.largest_cluster, format_bytes(least), format_bytes(options.budget.bytes())));
  }
  const double bytes = std::min(options.budget.bytes(),
                                options.budget.memory > 0 ? unlimited : double{default_memory});
  double fits = 1;
  double too_large = 2 * std::min(order.largest_table, bytes / sizeof(double));
  while (!is_chosen && !best.is_exact() && too_large > 1.3 * fits &&
         deadline.seconds_left() > 4 * deadline.seconds_used()) {
    const double middle = std::sqrt(fits * too_large);
    MiniBuckets buckets(graph, order.variables, middle);
    const double seconds = ClusterMessages::seconds_per_iteration(buckets) *
                           (buckets.is_exact() ? 2 : expected_iterations);
    if (ClusterMessages::bytes_for(graph, buckets) > bytes || seconds > options.budget.seconds) {
      too_large = middle;
    } else {
      fits = middle;
      best = std::move(buckets);
    }
  }
  return best;
}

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
JoinGraphResult iterate(const FactorGraph& graph, const MiniBuckets& buckets, Agreement agreement,
                        const JoinGraphOptions& options, const Deadline& deadline) {
  const ThreadPool pool(options.budget.threads);
  ClusterMessages messages(graph, buckets, agreement, pool);
  Marginals variables = variable_rows(graph);
  Marginals factors = options.factor_marginals ? factor_rows(graph) : Marginals();
  JoinGraphResult result{{.variables = variables, .factors = factors, .converged = false}};
  const bool is_bound = agreement == Agreement::bound;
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
      if (is_bound) share = result.iterations == 0 || log_partition <= result.log_partition ? 1 : 0;
      result.log_partition = std::lerp(result.log_partition, log_partition, share);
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

JoinGraphResult solve(const FactorGraph& graph, Agreement agreement,
                      const JoinGraphOptions& options) {
  if (options.max_iterations == 0) throw Error("max_iterations is 0, but must be at least 1.");
  if (options.tolerance < 0 || std::isnan(options.tolerance)) {
    throw Error(fmt::format("the tolerance is {}, but must be 0 or more.", options.tolerance));
  }
  const Deadline deadline(options.budget);
  if (deadline.passed()) throw OutOfTime();
  const Reduction reduction = reduce(graph, options.evidence, options.factor_marginals);
  if (reduction.log_constant == forbidden) throw Impossible();
  const MiniBuckets buckets = choose_buckets(reduction.graph, options, deadline);
  JoinGraphResult result = iterate(reduction.graph, buckets, agreement, options, deadline);
  result.log_partition += reduction.log_constant;
  result.variables = reduction.expand_variables(graph, result.variables);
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

}  // namespace sepset
