// Belief propagation and mean field for GraphSolver, through the local engines.

#include <algorithm>
#include <cmath>

#include "local/engines.hpp"
#include "local/message_rows.hpp"
#include "pairwise/kernels.hpp"
#include "reusable/compiled.hpp"
#include "reusable/general.hpp"

namespace sepset::reusable {
namespace {

// Stands for the log of a belief of 0. Being finite, it leaves every factor some weight.
constexpr double closed = -1e30;

// Adds factors' beliefs to `out`. input(v, row) writes what comes from a variable.
template <class T>
class FactorBeliefs {
 public:
  explicit FactorBeliefs(const Job<T>& job)
      : job_(job), compiled_(job.structure.compiled()), right_(compiled_.stride, 0) {}

  // Adds exp(scale table + Sum_v log_input(v, x_v)), normalised.
  void add(std::size_t f, double scale, auto log_input) {
    const std::size_t columns = spread(f, 0, std::plus(), log_input);
    const std::size_t offset = compiled_.table(f).offset;
    pairwise::kernels<T>().add_softmax({.table = &job_.potentials[offset],
                                        .scale = static_cast<T>(scale),
                                        .left = left_,
                                        .right = {right_.data(), columns},
                                        .stride = compiled_.stride},
                                       scratch_, &job_.out[offset]);
  }

  // Adds the product of the variables' marginals.
  void add_product(std::size_t f, const Marginals& marginals) {
    const std::size_t columns = spread(f, 1, std::multiplies(), [&](Variable v, std::span<T> row) {
      std::ranges::copy(marginals[v], row.begin());
    });
    T* row = &job_.out[compiled_.table(f).offset];
    for (const T weight : left_) {
      for (std::size_t j = 0; j < columns; ++j) row[j] += weight * right_[j];
      row += compiled_.stride;
    }
  }

 private:
  // Combines the inputs of all but the last variable into a number for each of the table's rows, on
  // the left. The last one's goes on the right, and its length is returned.
  std::size_t spread(std::size_t f, T unit, auto combine, auto input) {
    left_.assign(1, unit);
    const std::span<const Variable> scope = compiled_.scope(f);
    for (std::size_t position = 0;; ++position) {
      const std::size_t states = compiled_.num_states[scope[position]];
      input(scope[position], std::span(right_.data(), states));
      if (position + 1 == scope.size()) return states;
      const std::size_t before = left_.size();
      left_.resize(before * states);
      for (std::size_t k = before; k-- > 0;) {
        const T base = left_[k];
        for (std::size_t s = 0; s < states; ++s) left_[k * states + s] = combine(base, right_[s]);
      }
    }
  }

  const Job<T>& job_;
  const Compiled& compiled_;
  Buffer<T> left_;
  Buffer<T> right_;
  Buffer<T> scratch_;
};

// Fills the rows from the warm start, if that has as many numbers.
bool recall(const WarmStart* warm, Ragged<double>& rows) {
  if (warm == nullptr || warm->numbers.size() != rows.values().size()) return false;
  std::ranges::copy(warm->numbers, rows.values().begin());
  return true;
}

void keep(const Ragged<double>& rows, WarmStart* warm) {
  if (warm == nullptr) return;
  warm->numbers.resize(rows.values().size());
  std::ranges::transform(rows.values(), warm->numbers.begin(),
                         [](double x) { return static_cast<float>(std::max(x, closed)); });
}

GraphSolution solution_of(const MarginalsResult& result) {
  return {result.log_partition, result.guarantee, result.converged, result.iterations};
}

template <class T>
LoopyBpOptions bp_options(const GraphSolverOptions& options) {
  return {.budget = budget_of(options),
          .max_iterations = std::max<std::size_t>(options.max_iterations, 1),
          .tolerance = options.tolerance,
          .single_precision = std::is_same_v<T, float>};
}

}  // namespace

template <class T>
GraphSolution propagate_beliefs(const Job<T>& job) {
  const Compiled& compiled = job.structure.compiled();
  const FactorGraph graph = job.structure.to_factor_graph(job.potentials);
  WarmStart* const warm = compiled.is_forest ? nullptr : job.warm;
  LoopyBpOptions options = bp_options<T>(job.options);
  options.keep_messages = warm != nullptr || !job.out.empty();
  BpMessages start = warm != nullptr ? local::message_rows(graph) : BpMessages();
  if (recall(warm, start)) options.warm_start = &start;

  const local::ReweightedResult result =
      job.options.method == GraphMethod::tree_reweighted
          ? local::reweighted_free_energy(graph, options, compiled.arrangements)
          : local::ReweightedResult{local::loopy_bp(graph, options, compiled.arrangements)};
  keep(result.messages, warm);
  if (job.out.empty()) return solution_of(result);

  write_rows(result.variables, compiled.stride, job.out);
  const auto is_uncertain = [&](Variable v) {
    return std::ranges::count_if(result.variables[v], [](double p) { return p > 0; }) > 1;
  };
  FactorBeliefs<T> beliefs(job);
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    // Such a factor may have had no messages.
    if (std::ranges::count_if(compiled.scope(f), is_uncertain) < 2) {
      beliefs.add_product(f, result.variables);
      continue;
    }
    const double scale = result.weights.empty() ? 1 : 1 / result.weights[f];
    beliefs.add(f, scale, [&](Variable v, std::span<T> row) {
      const auto message = local::message_from(graph, result.messages, f, v);
      const auto belief = result.variables[v];
      for (std::size_t s = 0; s < row.size(); ++s) {
        row[s] = static_cast<T>(belief[s] > 0 ? std::max(message[s], closed) : closed);
      }
    });
  }
  return solution_of(result);
}

template <class T>
GraphSolution fit_mean_field(const Job<T>& job) {
  const Compiled& compiled = job.structure.compiled();
  const FactorGraph graph = job.structure.to_factor_graph(job.potentials);
  Marginals start = variable_rows(graph);
  const MeanFieldOptions options{.budget = budget_of(job.options),
                                 .max_iterations = job.options.max_iterations,
                                 .tolerance = job.options.tolerance,
                                 .seed = job.options.seed,
                                 .warm_start = recall(job.warm, start) ? &start : nullptr};
  const MeanFieldResult result = local::mean_field(graph, options, compiled.arrangements);
  keep(result.variables, job.warm);
  if (job.out.empty()) return solution_of(result);

  write_rows(result.variables, compiled.stride, job.out);
  FactorBeliefs<T> beliefs(job);
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    beliefs.add_product(f, result.variables);
  }
  return solution_of(result);
}

template <class T>
MapResult max_product(const GraphStructure& structure, std::span<const T> potentials,
                      const GraphSolverOptions& options) {
  return local::max_product_bp(structure.to_factor_graph(potentials), bp_options<T>(options),
                               structure.compiled().arrangements);
}

template GraphSolution propagate_beliefs(const Job<float>&);
template GraphSolution propagate_beliefs(const Job<double>&);
template GraphSolution fit_mean_field(const Job<float>&);
template GraphSolution fit_mean_field(const Job<double>&);
template MapResult max_product(const GraphStructure&, std::span<const float>,
                               const GraphSolverOptions&);
template MapResult max_product(const GraphStructure&, std::span<const double>,
                               const GraphSolverOptions&);

}  // namespace sepset::reusable
