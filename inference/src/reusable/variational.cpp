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

// Adds a factor's beliefs, exp(scale table + Sum_v log_input(v, x_v)) normalised, to `out`.
template <class T>
class FactorBeliefs {
 public:
  explicit FactorBeliefs(const Job<T>& job)
      : job_(job), compiled_(job.structure.compiled()), right_(compiled_.stride, 0) {}

  // With a scale of 0 the table is left out.
  void add(std::size_t f, double scale, auto log_input) {
    const std::span<const Variable> scope = compiled_.scope(f);
    left_.assign(1, 0);
    for (const Variable v : scope.first(scope.size() - 1)) {
      const std::size_t states = read(v, log_input);
      const std::size_t before = left_.size();
      left_.resize(before * states);
      for (std::size_t k = before; k-- > 0;) {
        const T base = left_[k];
        for (std::size_t s = 0; s < states; ++s) left_[k * states + s] = base + right_[s];
      }
    }
    const std::size_t offset = compiled_.table(f).offset;
    pairwise::kernels<T>().add_softmax({.table = scale > 0 ? &job_.potentials[offset] : nullptr,
                                        .scale = static_cast<T>(scale),
                                        .left = left_,
                                        .right = {right_.data(), read(scope.back(), log_input)},
                                        .stride = compiled_.stride},
                                       scratch_, &job_.out[offset]);
  }

  // For a factor of one variable, whose row of `out` must have been written.
  void add_own(std::size_t f) {
    const T* const row = &job_.out[compiled_.scope(f)[0] * compiled_.stride];
    T* const to = &job_.out[compiled_.table(f).offset];
    std::transform(row, row + compiled_.stride, to, to, std::plus());
  }

 private:
  std::size_t read(Variable v, auto log_input) {
    const std::span<T> row(right_.data(), compiled_.num_states[v]);
    log_input(v, row);
    return row.size();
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
  FactorBeliefs<T> beliefs(job);
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    if (compiled.scope(f).size() == 1) {
      beliefs.add_own(f);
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
  MeanFieldResult result = local::mean_field(graph, options, compiled.arrangements);
  keep(result.variables, job.warm);
  if (job.out.empty()) return solution_of(result);

  write_rows(result.variables, compiled.stride, job.out);
  for (double& q : result.variables.values()) q = std::log(q);
  FactorBeliefs<T> beliefs(job);
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    beliefs.add(f, 0, [&](Variable v, std::span<T> row) {
      std::ranges::copy(result.variables[v], row.begin());
    });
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
