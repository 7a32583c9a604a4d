#include "join_graph/choose_buckets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "join_graph/cluster_messages.hpp"
#include "sepset/graph/structure/elimination.hpp"
namespace sepset {
namespace {

constexpr double default_memory = 256 << 20;
constexpr double expected_iterations = 40;  // Those that try out orders included.
constexpr std::size_t most_orders = 12;

// Bisects on the size of a table.
MiniBuckets fill_budget(const FactorGraph& graph, const EliminationOrder& order,
                        const JoinGraphOptions& options, const Deadline& deadline) {
  MiniBuckets best(graph, order.variables, static_cast<double>(options.max_table));
  const double least = ClusterMessages::bytes_for(graph, best);
  if (least > options.budget.bytes()) {
    throw OverBudget(fmt::format(
        "a join graph with tables of {:.0f} entries needs {} of memory, and the budget is {}.",
        best.largest_cluster, format_bytes(least), format_bytes(options.budget.bytes())));
  }
  const double bytes =
      std::min(options.budget.bytes(), options.budget.memory > 0 ? unlimited : default_memory);
  double fits = 1;
  double too_large = 2 * std::min(order.largest_table, bytes / sizeof(double));
  while (options.max_table == 0 && !best.is_exact() && too_large > 1.3 * fits &&
         deadline.seconds_left() > 2 * deadline.seconds_used()) {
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

}  // namespace

// Which edges an order cuts matters more than its width. The bound after one pass shows the harm.
MiniBuckets choose_buckets(const FactorGraph& graph, const JoinGraphOptions& options,
                           const Deadline& deadline, const ThreadPool& pool) {
  const auto candidate = [&](std::size_t k) {
    const EliminationOrder order = find_elimination_order(
        graph, {.max_steps = std::min(k == 0 ? 3e7 : 5e6, 3e7 * options.budget.seconds),
                .seed = options.seed + k,
                .budget = deadline.rest(0.1)});
    return fill_budget(graph, order, options, deadline);
  };
  const auto bound = [&](const MiniBuckets& buckets) {
    return ClusterMessages(graph, buckets, Agreement::bound, pool).forward(1, deadline);
  };
  MiniBuckets best = candidate(0);
  const double seconds_each = 0.01 + ClusterMessages::seconds_per_iteration(best) +
                              2e-5 * static_cast<double>(graph.num_factors());
  const double orders =
      std::min(std::min(0.3 * options.budget.seconds, 3.0) / seconds_each, double{most_orders});
  if (best.is_exact() || orders < 2 || graph.num_variables() < 25) return best;
  double least_bound = bound(best);
  for (std::size_t k = 1; static_cast<double>(k) < orders && !best.is_exact() &&
                          deadline.seconds_left() > 2 * deadline.seconds_used();
       ++k) {
    MiniBuckets rival = candidate(k);
    const double rival_bound = bound(rival);
    if (rival_bound < least_bound) best = std::move(rival);
    least_bound = std::min(least_bound, rival_bound);
  }
  return best;
}

}  // namespace sepset
