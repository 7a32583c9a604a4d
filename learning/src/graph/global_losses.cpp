#include "graph/global_losses.hpp"

#include <algorithm>
#include <cmath>

#include "vector_ops.hpp"

namespace sepset::crf {

// As many as there are samples would be as exact as the data, but a step needs far fewer.
std::size_t num_chains(const Piece& piece) {
  constexpr std::size_t most = 128;
  if (piece.is_partial) return piece.samples.size();
  return piece.samples.size() == 1 ? 1 : most;
}

template <class T>
GraphSolverOptions GlobalLosses<T>::options_for(const Piece& piece) const {
  GraphSolverOptions options = options_;
  options.method = piece.method;
  // The optimisers turn to double for the last digits, which the convex messages can be made to
  // give.
  if (std::is_same_v<T, double> && piece.method == GraphMethod::tree_reweighted) {
    options.tolerance = std::max(options.tolerance / 30, 1e-6);
    options.max_iterations = 2000;
  }
  options.seed += 0x9E3779B97F4A7C15 * (piece.graph + 1);
  if (!piece.samples.empty()) options.seed += piece.samples[0].labelling << 32;
  return options;
}

template <class T>
std::span<const T> GlobalLosses<T>::clamped(const Piece& piece, std::span<const T> scores,
                                            std::span<const State> given) {
  changed_scores_.assign(scores.begin(), scores.end());
  piece.wiring->clamp<T>(given, changed_scores_);
  return changed_scores_;
}

// At the labels, which are as good as samples of the model that is sought.
template <class T>
void GlobalLosses<T>::start_chains(const Piece& piece, WarmStart& chains) const {
  for (std::size_t k = 0; k < num_chains(piece); ++k) {
    const std::span<const State> states = labels(piece, k % piece.samples.size());
    chains.states.insert(chains.states.end(), states.begin(), states.end());
  }
}

// Messages can stay at a local optimum long after a better one has appeared, and the optimiser
// would take that for a lower loss. So BP starts afresh whenever log Z has moved far, and both it
// and mean field start from a sample's labels if those alone score more. The highest log Z wins.
template <class T>
GraphSolution GlobalLosses<T>::escape(const Piece& piece, PieceMemory& memory, GraphSolution best,
                                      Floor floor, std::span<const T> scores, std::span<T> out) {
  const GraphStructure& structure = piece.wiring->structure();
  const auto variables = static_cast<double>(structure.num_variables());
  const double rounding = 1e-4 * variables;
  const GraphSolverOptions options = options_for(piece);
  const auto try_from = [&](WarmStart start) {
    other_marginals_.resize(out.size());
    const GraphSolution other =
        solver_.marginals(structure, scores, other_marginals_, options, &start);
    if (std::abs(other.log_partition - best.log_partition) > rounding) memory.is_unstable = true;
    if (other.log_partition <= best.log_partition + rounding) return;
    best = other;
    memory.free = std::move(start);
    std::ranges::copy(other_marginals_, out.begin());
  };
  const bool has_moved = std::abs(best.log_partition - memory.checked_at) > variables / 10;
  if (piece.method == GraphMethod::bethe && (memory.is_unstable || has_moved)) {
    memory.is_unstable = false;
    try_from({});
    memory.checked_at = best.log_partition;
  }
  if (!piece.is_partial) floor = {0, structure.log_score(scores, labels(piece, 0))};
  if (best.log_partition < floor.log_partition - rounding) {
    WarmStart at_labels;
    solver_.marginals(structure, clamped(piece, scores, labels(piece, floor.sample)), {}, options,
                      &at_labels);
    try_from(std::move(at_labels));
  }
  return best;
}

template <class T>
double GlobalLosses<T>::solve_free(const Piece& piece, PieceMemory& memory, Floor floor,
                                   std::span<const T> scores, std::span<T> out) {
  GraphSolverOptions options = options_for(piece);
  if (piece.method == GraphMethod::gibbs) {
    options.chains = num_chains(piece);
    if (memory.free.states.empty() && !piece.is_partial) start_chains(piece, memory.free);
  }
  GraphSolution solution =
      solver_.marginals(piece.wiring->structure(), scores, out, options, &memory.free);
  if (piece.method == GraphMethod::bethe || piece.method == GraphMethod::mean_field) {
    solution = escape(piece, memory, solution, floor, scores, out);
  }
  memory.is_settled = memory.is_settled && solution.converged;
  return solution.log_partition;
}

template <class T>
double GlobalLosses<T>::likelihood(const Piece& piece, PieceMemory& memory,
                                   std::span<const T> scores, std::span<T> out) {
  const GraphStructure& structure = piece.wiring->structure();
  if (piece.method == GraphMethod::exact && !piece.is_partial) {
    return solver_.marginals(structure, scores, out, options_).log_partition;
  }
  memory.is_settled = true;
  if (!piece.is_partial) return solve_free(piece, memory, {}, scores, out);

  double mean = 0;
  Floor floor;
  GraphSolverOptions options = options_for(piece);
  memory.clamped.resize(piece.samples.size());
  other_marginals_.resize(out.size());
  mean_marginals_.assign(out.size(), 0);
  for (std::size_t k = 0; k < piece.samples.size(); ++k) {
    throw_if_cancelled(options.stop);
    ++options.seed;
    const GraphSolution given =
        solver_.marginals(structure, clamped(piece, scores, labels(piece, k)), other_marginals_,
                          options, &memory.clamped[k]);
    const double share = piece.samples[k].share;
    mean += share * given.log_partition;
    add_scaled(static_cast<T>(share), other_marginals_.data(), mean_marginals_.data(), out.size());
    if (given.log_partition > floor.log_partition) floor = {k, given.log_partition};
    memory.is_settled = memory.is_settled && given.converged;
  }
  const double log_partition = solve_free(piece, memory, floor, scores, out);
  add_scaled(T{-1}, mean_marginals_.data(), out.data(), out.size());
  return log_partition - mean;
}

template <class T>
std::span<const State> GlobalLosses<T>::best(const Piece& piece, std::span<const T> scores,
                                             std::span<const State> given) {
  const GraphStructure& structure = piece.wiring->structure();
  assignment_.resize(structure.num_variables());
  solver_.best(structure, given.empty() ? scores : clamped(piece, scores, given), assignment_,
               options_for(piece));
  return assignment_;
}

template <class T>
double GlobalLosses<T>::hinge(const Piece& piece, std::span<const State> completed,
                              std::span<const T> scores, std::span<T> out) {
  const GraphStructure& structure = piece.wiring->structure();
  const std::size_t stride = structure.stride();
  const std::span<const State> known = labels(piece, 0);
  changed_scores_.assign(scores.begin(), scores.end());
  double most_wrong = 0;
  for (std::size_t v = 0; v < known.size(); ++v) {
    if (known[v] == hidden_state) continue;
    changed_scores_[v * stride + known[v]] -= 1;
    most_wrong += 1;
  }
  // An approximate search may do worse than the labels.
  std::span<const State> worst = best(piece, changed_scores_);
  const double found = structure.log_score<T>(changed_scores_, worst);
  const double own = structure.log_score<T>(changed_scores_, completed);
  if (own >= found) worst = completed;
  if (!out.empty()) {
    std::ranges::fill(out, 0);
    for (std::size_t v = 0; v < worst.size(); ++v) out[v * stride + worst[v]] = 1;
    for (std::size_t f = 0; f < structure.num_factors(); ++f) out[structure.entry(f, worst)] += 1;
  }
  return std::max(found, own) + most_wrong;
}

template class GlobalLosses<float>;
template class GlobalLosses<double>;

}  // namespace sepset::crf
