#include "sepset/inference/graph_solver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "local/schedules.hpp"
#include "pairwise/solver.hpp"
#include "reusable/compiled.hpp"
#include "reusable/general.hpp"

namespace sepset {
namespace {

void check_call(const reusable::Compiled& compiled, std::size_t num_potentials,
                const GraphSolverOptions& options) {
  compiled.check_length(num_potentials);
  local::check_tolerance(options.tolerance);
  throw_if_cancelled(options.stop);
}

}  // namespace

template <class T>
struct GraphSolver<T>::Engines {
  pairwise::Solver<T> pairs;
  reusable::JunctionTrees<T> trees;

  GraphSolution marginals(const reusable::Job<T>& job) {
    const reusable::Compiled& compiled = job.structure.compiled();
    const GraphMethod method = job.options.method;
    const bool passes_messages = method != GraphMethod::mean_field && method != GraphMethod::gibbs;
    if (compiled.pairs && (compiled.is_forest ? passes_messages : method == GraphMethod::bethe)) {
      pairs.load(*compiled.pairs, job.potentials);
      return pairs.marginals(job.out, job.options, job.warm ? &job.warm->numbers : nullptr);
    }
    std::ranges::fill(job.out, 0);
    if (method == GraphMethod::gibbs) return reusable::sample(job);
    if (method == GraphMethod::mean_field) return reusable::fit_mean_field(job);
    if (method == GraphMethod::exact && !compiled.is_forest) return trees.marginals(job);
    return reusable::propagate_beliefs(job);
  }
};

template <class T>
GraphSolver<T>::GraphSolver() : engines_(std::make_unique<Engines>()) {}
template <class T>
GraphSolver<T>::GraphSolver(GraphSolver&&) noexcept = default;
template <class T>
GraphSolver<T>& GraphSolver<T>::operator=(GraphSolver&&) noexcept = default;
template <class T>
GraphSolver<T>::~GraphSolver() = default;

template <class T>
GraphSolution GraphSolver<T>::marginals(const GraphStructure& structure,
                                        std::span<const T> potentials, std::span<T> out,
                                        const GraphSolverOptions& options, WarmStart* warm) {
  check_call(structure.compiled(), potentials.size(), options);
  if (!out.empty() && out.size() != potentials.size()) {
    throw Error(fmt::format("there are {} potentials, but room for {} marginals.",
                            potentials.size(), out.size()));
  }
  const GraphSolution solution = engines_->marginals({structure, potentials, out, options, warm});
  if (warm != nullptr) ++warm->calls;
  return solution;
}

template <class T>
GraphSolution GraphSolver<T>::best(const GraphStructure& structure, std::span<const T> potentials,
                                   std::span<State> assignment, const GraphSolverOptions& options) {
  const reusable::Compiled& compiled = structure.compiled();
  check_call(compiled, potentials.size(), options);
  if (assignment.size() != compiled.num_states.size()) {
    throw Error(fmt::format("the assignment has room for {} states, but there are {} variables.",
                            assignment.size(), compiled.num_states.size()));
  }
  const bool needs_tree = options.method == GraphMethod::exact && !compiled.is_forest;
  if (compiled.pairs && !needs_tree) {
    engines_->pairs.load(*compiled.pairs, potentials);
    const GraphSolution solution = engines_->pairs.best(structure, assignment, options);
    // Otherwise it takes the general engine's search for an allowed assignment.
    if (solution.log_partition > forbidden) return solution;
  }
  const MapResult result = needs_tree ? engines_->trees.best(structure, potentials, options)
                                      : reusable::max_product(structure, potentials, options);
  std::ranges::copy(result.assignment, assignment.begin());
  return {result.log_score, result.guarantee, result.converged, result.iterations};
}

template class GraphSolver<float>;
template class GraphSolver<double>;

}  // namespace sepset
