#include <algorithm>
#include <cmath>
#include <numeric>

#include "sepset/graph/incidence.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/learning/field/potentials.hpp"

namespace sepset {
namespace {

// The sum of the weighted log-scores of rows that lack nothing.
double total_score(const FactorGraph& graph, const Samples& samples,
                   std::span<const std::size_t> rows) {
  double total = 0;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    for (const std::size_t row : rows)
      total += samples.weights[row] * table[samples.entry(scope, row).value_or(0)];
  }
  return total;
}

Evidence known_cells(const Samples& samples, std::size_t row) {
  Evidence evidence;
  for (Variable v = 0; v < samples.num_variables(); ++v) {
    const Samples::Cell cell = samples.columns[v].cells[row];
    if (cell != Samples::missing) evidence.observations.push_back({v, cell});
  }
  return evidence;
}

// `rows` has the columns of `blanket`, whose first is the variable that is scored.
double mean_log_conditional(const FactorGraph& graph, std::span<const std::uint32_t> factors,
                            std::span<const Variable> blanket, const Samples& rows,
                            Assignment& assignment) {
  std::vector<double> scores(graph.num_states(blanket[0]));
  double total = 0;
  for (std::size_t row = 0; row < rows.num_rows(); ++row) {
    for (std::size_t k = 1; k < blanket.size(); ++k)
      assignment[blanket[k]] = rows.columns[k].cells[row];
    for (State state = 0; state < scores.size(); ++state) {
      assignment[blanket[0]] = state;
      scores[state] = 0;
      for (const std::size_t f : factors)
        scores[state] += graph.factor(f).log_potentials[graph.entry(f, assignment)];
    }
    const double observed = scores[rows.columns[0].cells[row]];
    if (observed == forbidden) return forbidden;
    const double top = std::ranges::max(scores);
    double sum = 0;
    for (const double score : scores) sum += std::exp(score - top);
    total += rows.weights[row] * (observed - top - std::log(sum));
  }
  return total / rows.total_weight();
}

}  // namespace

std::optional<double> mean_log_likelihood(const FactorGraph& graph, const Samples& samples,
                                          const Budget& budget) {
  samples.check(graph);
  const std::vector<std::uint8_t> has_gap = samples.gaps();
  std::vector<std::size_t> complete;
  std::vector<std::size_t> incomplete;
  for (std::size_t row = 0; row < has_gap.size(); ++row) {
    if (samples.weights[row] > 0) (has_gap[row] == 0 ? complete : incomplete).push_back(row);
  }
  try {
    const Deadline deadline(budget);
    const double log_partition = exact_log_partition(graph, {.budget = budget});
    double total = total_score(graph, samples, complete);
    for (const std::size_t row : incomplete) {
      if (deadline.passed()) return std::nullopt;
      total += samples.weights[row] *
               exact_log_partition(
                   graph, {.evidence = known_cells(samples, row), .budget = deadline.rest()});
    }
    return total / samples.total_weight() - log_partition;
  } catch (const OverBudget&) {
    return std::nullopt;
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

std::optional<double> mean_log_pseudo_likelihood(const FactorGraph& graph, const Samples& samples,
                                                 const Budget& budget) {
  samples.check(graph);
  const Network network(graph);
  const auto factors = factors_of_variables(graph);
  std::vector<double> terms(graph.num_variables());
  const auto score = [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    Assignment assignment(graph.num_variables());
    for (auto v = static_cast<Variable>(begin); v < end; ++v) {
      throw_if_cancelled(budget.stop);
      std::vector<Variable> blanket = {v};
      blanket.insert(blanket.end(), network.neighbours(v).begin(), network.neighbours(v).end());
      const Samples rows = complete_rows(tally(samples, blanket));
      terms[v] = mean_log_conditional(graph, factors[v], blanket, rows, assignment);
    }
  };
  ThreadPool(budget.threads).for_ranges(terms.size(), score);
  const double total = std::accumulate(terms.begin(), terms.end(), 0.0);
  return std::isnan(total) ? std::nullopt : std::optional(total);
}

}  // namespace sepset
