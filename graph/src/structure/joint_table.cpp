#include "structure/joint_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// log Sum_k exp(logs[first + k * stride]), for k below `count`.
double log_sum(std::span<const double> logs, std::size_t first, std::size_t count,
               std::size_t stride) {
  double top = forbidden;
  for (std::size_t k = 0; k < count; ++k) top = std::max(top, logs[first + k * stride]);
  if (top == forbidden) return top;
  double sum = 0;
  for (std::size_t k = 0; k < count; ++k) sum += std::exp(logs[first + k * stride] - top);
  return top + std::log(sum);
}

// Sums the states into their entries, in logs so that a rare state is not taken for a zero.
std::vector<double> log_marginal(std::span<const double> logs,
                                 std::span<const std::uint32_t> entries) {
  std::vector<double> tops(entries.back() + 1, forbidden);
  for (std::size_t s = 0; s < logs.size(); ++s)
    tops[entries[s]] = std::max(tops[entries[s]], logs[s]);
  if (tops.size() == logs.size()) return tops;
  std::vector<double> sums(tops.size());
  for (std::size_t s = 0; s < logs.size(); ++s) {
    if (logs[s] != forbidden) sums[entries[s]] += std::exp(logs[s] - tops[entries[s]]);
  }
  for (std::size_t k = 0; k < tops.size(); ++k) tops[k] += std::log(sums[k]);
  return tops;
}

// Whether a matrix of logs is the product of its row and column sums, over their total.
bool has_rank_one(std::span<const double> logs, std::size_t rows, std::vector<double>& column_sums,
                  double tolerance) {
  const std::size_t columns = column_sums.size();
  for (std::size_t j = 0; j < columns; ++j) column_sums[j] = log_sum(logs, j, rows, columns);
  const double total = log_sum(column_sums, 0, columns, 1);
  for (std::size_t i = 0; i < rows; ++i) {
    const double row_sum = log_sum(logs, i * columns, columns, 1);
    for (std::size_t j = 0; j < columns; ++j) {
      const double left = logs[i * columns + j] + total;
      const double right = row_sum + column_sums[j];
      if (left != right && std::abs(left - right) > tolerance) return false;
    }
  }
  return true;
}

}  // namespace

JointTable::JointTable(const FactorGraph& graph, const MarkovOptions& options)
    : tolerance_(options.tolerance), deadline_(options.budget) {
  if (!std::isfinite(tolerance_) || tolerance_ <= 0) {
    throw Error(fmt::format("the tolerance is {}, but must be finite and above 0.", tolerance_));
  }
  constexpr std::size_t max_variables = 64;
  double states = 1;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    states *= static_cast<double>(num_states_.emplace_back(graph.num_states(v)));
  }
  if (states > max_joint_states || graph.num_variables() > max_variables) {
    throw Error(
        fmt::format("the distribution has {} variables and {:.3g} joint states; these checks "
                    "visit every state, and take at most {} variables and {} states.",
                    graph.num_variables(), states, max_variables, max_joint_states));
  }
  log_probabilities_.resize(static_cast<std::size_t>(states));
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    check_time();
    const auto [scope, table] = graph.factor(f);
    const std::vector<std::uint32_t> at = entries(scope);
    for (std::size_t s = 0; s < size(); ++s) log_probabilities_[s] += table[at[s]];
  }
  const double log_partition = log_sum(log_probabilities_, 0, size(), 1);
  if (log_partition == forbidden)
    throw Error("there is no distribution: every state has weight 0.");
  for (double& value : log_probabilities_) value -= log_partition;
}

void JointTable::check(const Network& network) const {
  if (network.num_variables() == num_states_.size()) return;
  throw Error(fmt::format("the graph has {} variables, but the distribution has {}.",
                          network.num_variables(), num_states_.size()));
}

void JointTable::check_time() const {
  if (deadline_.passed()) throw Error("the time ran out before the distribution was checked.");
}

bool JointTable::positive() const { return std::ranges::min(log_probabilities_) > forbidden; }

Assignment JointTable::assignment(std::size_t state) const {
  Assignment states(num_states_.size());
  for (std::size_t v = states.size(); v-- > 0; state /= num_states_[v]) {
    states[v] = static_cast<State>(state % num_states_[v]);
  }
  return states;
}

std::vector<std::uint32_t> JointTable::entries(std::span<const Variable> scope) const {
  std::vector<std::uint32_t> strides(num_states_.size());
  for (std::size_t k = 0; k < scope.size(); ++k)
    strides[scope[k]] = count_states(scope.subspan(k + 1));
  std::vector<std::uint32_t> at(size());
  std::size_t filled = 1;
  for (std::size_t v = strides.size(); v-- > 0; filled *= num_states_[v]) {
    for (std::size_t s = filled; s < filled * num_states_[v]; ++s)
      at[s] = at[s - filled] + strides[v];
  }
  return at;
}

std::size_t JointTable::count_states(std::span<const Variable> scope) const {
  std::size_t count = 1;
  for (const Variable v : scope) count *= num_states_[v];
  return count;
}

bool JointTable::is_independent(const Independence& statement) const {
  check_time();
  std::vector<Variable> scope;
  const auto append = [&](std::span<const Variable> set) {
    const std::size_t start = scope.size();
    for (const Variable v : set) {
      if (std::ranges::count(scope, v) == 0) scope.push_back(v);
    }
    return count_states(std::span(scope).subspan(start));
  };
  const std::size_t matrices = append(statement.given);
  const std::size_t rows = append(statement.first);
  const std::size_t columns = append(statement.second);
  const std::vector<double> table = log_marginal(log_probabilities_, entries(scope));
  std::vector<double> column_sums(columns);
  for (std::size_t m = 0; m < matrices; ++m) {
    const auto matrix = std::span(table).subspan(m * rows * columns, rows * columns);
    if (!has_rank_one(matrix, rows, column_sums, tolerance_)) return false;
  }
  return true;
}

}  // namespace sepset
