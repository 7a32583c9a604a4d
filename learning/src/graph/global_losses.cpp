#include "graph/global_losses.hpp"

#include <algorithm>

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

template <class T>
GraphSolution GlobalLosses<T>::solve_free(const Piece& piece, WarmStart& warm,
                                          std::span<const T> scores, std::span<T> out) {
  const GraphStructure& structure = piece.wiring->structure();
  GraphSolverOptions options = options_for(piece);
  if (piece.method == GraphMethod::gibbs) {
    options.chains = num_chains(piece);
    if (warm.states.empty() && !piece.is_partial) start_chains(piece, warm);
  }
  const GraphSolution solution = solver_.marginals(structure, scores, out, options, &warm);
  const bool has_local_optima =
      piece.method == GraphMethod::bethe || piece.method == GraphMethod::mean_field;
  if (!has_local_optima || piece.is_partial || solution.guarantee == Guarantee::exact ||
      solution.log_partition >= structure.log_score(scores, labels(piece, 0)) - 1e-3) {
    return solution;
  }
  // The messages are stuck at an optimum that the labels alone would beat, which the optimiser
  // would take for a negative loss. They start again from the labels.
  solver_.marginals(structure, clamped(piece, scores, labels(piece, 0)), {}, options, &warm);
  return solver_.marginals(structure, scores, out, options, &warm);
}

template <class T>
double GlobalLosses<T>::likelihood(const Piece& piece, PieceMemory& memory,
                                   std::span<const T> scores, std::span<T> out) {
  const GraphSolution free = solve_free(piece, memory.free, scores, out);
  memory.is_settled = free.converged;
  if (!piece.is_partial) return free.log_partition;

  double loss = free.log_partition;
  GraphSolverOptions options = options_for(piece);
  memory.clamped.resize(piece.samples.size());
  clamped_marginals_.resize(out.size());
  for (std::size_t k = 0; k < piece.samples.size(); ++k) {
    throw_if_cancelled(options.stop);
    ++options.seed;
    const GraphSolution given =
        solver_.marginals(piece.wiring->structure(), clamped(piece, scores, labels(piece, k)),
                          clamped_marginals_, options, &memory.clamped[k]);
    const double share = piece.samples[k].share;
    loss -= share * given.log_partition;
    add_scaled(static_cast<T>(-share), clamped_marginals_.data(), out.data(), out.size());
    memory.is_settled = memory.is_settled && given.converged;
  }
  return loss;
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
