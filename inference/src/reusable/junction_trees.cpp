#include "reusable/compiled.hpp"
#include "reusable/general.hpp"

namespace sepset::reusable {

template <class T>
JunctionTree& JunctionTrees<T>::load(const GraphStructure& structure, std::span<const T> potentials,
                                     const GraphSolverOptions& options) {
  graph_ = structure.to_factor_graph(potentials);
  if (tree_ && structure_ && &structure_->compiled() == &structure.compiled() &&
      stop_ == options.stop) {
    tree_->set_potentials(graph_);
    return *tree_;
  }
  tree_.reset();
  structure_ = structure;
  stop_ = options.stop;
  return tree_.emplace(graph_, ExactOptions{.budget = budget_of(options),
                                            .factor_marginals = true,
                                            .order = elimination_of(structure).order});
}

template <class T>
GraphSolution JunctionTrees<T>::marginals(const Job<T>& job) {
  JunctionTree& tree = load(job.structure, job.potentials, job.options);
  if (job.out.empty()) {
    const double log_partition = tree.log_partition();
    if (log_partition == forbidden) throw Impossible();
    return {.log_partition = log_partition};
  }
  const MarginalsResult result = tree.marginals();
  const Compiled& compiled = job.structure.compiled();
  write_rows(result.variables, compiled.stride, job.out);
  for (std::size_t f = 0; f < compiled.num_factors(); ++f) {
    const auto [offset, rows, columns] = compiled.table(f);
    const double* from = result.factors[f].data();
    for (std::size_t row = 0; row < rows; ++row, from += columns) {
      T* const to = &job.out[offset + row * compiled.stride];
      for (std::size_t j = 0; j < columns; ++j) to[j] += static_cast<T>(from[j]);
    }
  }
  return {.log_partition = result.log_partition};
}

template <class T>
MapResult JunctionTrees<T>::best(const GraphStructure& structure, std::span<const T> potentials,
                                 const GraphSolverOptions& options) {
  return load(structure, potentials, options).map();
}

template class JunctionTrees<float>;
template class JunctionTrees<double>;

}  // namespace sepset::reusable
