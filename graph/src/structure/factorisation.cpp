#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sepset/graph/structure/cliques.hpp"
#include "sepset/graph/structure/markov_properties.hpp"
#include "structure/joint_table.hpp"

// A distribution factorises exactly if each of its zeros is a zero of some clique's marginal, and
// log p is elsewhere a sum of tables over the cliques (Geiger, Meek and Sturmfels, 2006). The
// second is a linear system: A tables = log p, with a row for each possible state.
namespace sepset {
namespace {

using Vector = std::vector<double>;

// The matrix A, whose columns are the entries of all tables, end to end.
class CliqueEntries {
 public:
  CliqueEntries(const JointTable& joint, const Ragged<Variable>& cliques) {
    require_memory(4.0 * static_cast<double>(cliques.size() * joint.size()), "the factorisation");
    for (std::size_t c = 0; c < cliques.size(); ++c) {
      joint.check_time();
      starts_.push_back(starts_.back() + entries_.emplace_back(joint.entries(cliques[c])).back() +
                        1);
    }
    num_states_ = joint.size();
  }

  // A tables: the score of each state.
  [[nodiscard]] Vector scores(const Vector& tables) const {
    Vector sums(num_states_);
    for (std::size_t c = 0; c < entries_.size(); ++c) {
      for (std::size_t s = 0; s < num_states_; ++s) sums[s] += tables[starts_[c] + entries_[c][s]];
    }
    return sums;
  }

  // A' values: the total of the states that fall on each entry.
  [[nodiscard]] Vector totals(const Vector& values) const {
    Vector sums(starts_.back());
    for (std::size_t c = 0; c < entries_.size(); ++c) {
      for (std::size_t s = 0; s < num_states_; ++s) sums[starts_[c] + entries_[c][s]] += values[s];
    }
    return sums;
  }

  [[nodiscard]] std::span<const double> table(const Vector& tables, std::size_t clique) const {
    return std::span(tables).subspan(starts_[clique], starts_[clique + 1] - starts_[clique]);
  }

 private:
  std::vector<std::vector<std::uint32_t>> entries_;  // [clique][state]
  std::vector<std::size_t> starts_ = {0};
  std::size_t num_states_ = 0;
};

double squared_norm(const Vector& x) {
  return std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
}

void add_scaled(Vector& x, double scale, const Vector& y) {
  for (std::size_t k = 0; k < x.size(); ++k) x[k] += scale * y[k];
}

// Least squares by conjugate gradients (Hestenes and Stiefel, 1952), over the possible states.
Vector fit_tables(const JointTable& joint, const CliqueEntries& matrix) {
  const auto logs = joint.log_probabilities();
  const auto where_possible = [&](Vector values) {
    for (std::size_t s = 0; s < logs.size(); ++s) values[s] = logs[s] == forbidden ? 0 : values[s];
    return values;
  };
  Vector residual = where_possible({logs.begin(), logs.end()});
  Vector direction = matrix.totals(residual);
  Vector tables(direction.size());
  double slope = squared_norm(direction);
  for (const double enough = 1e-27 * slope; slope > enough;) {
    joint.check_time();
    const Vector change = where_possible(matrix.scores(direction));
    const double step = slope / squared_norm(change);
    add_scaled(tables, step, direction);
    add_scaled(residual, -step, change);
    Vector gradient = matrix.totals(residual);
    const double previous = std::exchange(slope, squared_norm(gradient));
    add_scaled(gradient, slope / previous, direction);
    direction = std::move(gradient);
  }
  return tables;
}

}  // namespace

Factorisation factorise(const FactorGraph& distribution, const Network& network,
                        const MarkovOptions& options) {
  const JointTable joint(distribution, options);
  joint.check(network);
  const auto logs = joint.log_probabilities();
  const Ragged<Variable> cliques = maximal_cliques(network, {.budget = options.budget});
  const CliqueEntries matrix(joint, cliques);

  Vector tables = fit_tables(joint, matrix);
  Vector is_possible(logs.size());
  std::ranges::transform(logs, is_possible.begin(), [](double log) { return log > forbidden; });
  const Vector uses = matrix.totals(is_possible);
  for (std::size_t k = 0; k < tables.size(); ++k) {
    if (uses[k] == 0) tables[k] = forbidden;
  }

  Vector errors = matrix.scores(tables);
  for (std::size_t s = 0; s < logs.size(); ++s) {
    errors[s] = errors[s] == logs[s] ? 0 : std::abs(errors[s] - logs[s]);
  }
  Factorisation result{.positive = joint.positive()};
  const auto worst = std::ranges::max_element(errors);
  if (*worst > options.tolerance) {
    result.witness = joint.assignment(worst - errors.begin());
    return result;
  }
  FactorGraph& factors = result.factors.emplace();
  for (Variable v = 0; v < distribution.num_variables(); ++v)
    factors.add_variable(distribution.num_states(v));
  for (std::size_t c = 0; c < cliques.size(); ++c)
    factors.add_factor(cliques[c], matrix.table(tables, c));
  return result;
}

}  // namespace sepset
