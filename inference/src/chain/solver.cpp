#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "chain/trellis.hpp"
#include "log_sum.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/chain_solver.hpp"

namespace sepset {
namespace {

double as_log(double x, Space space) { return space == Space::log ? x : std::log(x); }

void require_valid(bool valid, std::string_view scores) {
  if (valid) return;
  throw Error(fmt::format("the {} scores hold NaN or +inf; a score is finite or -inf.", scores));
}

template <class T>
void add_scores(std::span<const T> scores, std::string_view name, T* row) {
  for (std::size_t j = 0; j < scores.size(); ++j) {
    require_valid(scores[j] < std::numeric_limits<T>::infinity(), name);
    row[j] += scores[j];
  }
}

template <class T>
void load_transitions(Trellis<T>& trellis, const BasicChain<T>& chain, bool same_labels) {
  const auto& kernels = chain_kernels<T>();
  const std::size_t num_matrices = chain.shares_transitions() ? 1 : chain.length - 1;
  auto& logs = trellis.log_transitions;
  if (same_labels && logs.has_forward && num_matrices == trellis.num_matrices &&
      kernels.has_transitions(trellis, chain.transitions, chain.row_size())) {
    return;
  }
  trellis.num_matrices = num_matrices;
  for (auto* matrices : {&logs, &trellis.scaled_transitions}) {
    matrices->has_forward = matrices->has_backward = false;
  }
  make_room(logs.forward, num_matrices * trellis.matrix_size());
  require_valid(
      kernels.import_rows(trellis, chain.transitions, chain.row_size(), logs.forward.data()),
      "transition");
  logs.has_forward = true;
}

template <class T>
void load_states(Trellis<T>& trellis, const BasicChain<T>& chain) {
  make_room(trellis.log_states, chain.length * trellis.stride);
  T* const rows = trellis.log_states.data();
  require_valid(chain_kernels<T>().import_rows(trellis, chain.states, chain.row_size(), rows),
                "state");
  add_scores(chain.start, "start", rows);
  add_scores(chain.end, "end", rows + (chain.length - 1) * trellis.stride);
  for (std::size_t t = 0; t < chain.length && !chain.allowed.empty(); ++t) {
    for (std::size_t j = 0; j < chain.num_labels; ++j) {
      if (chain.allowed[t * chain.num_labels + j] == 0) rows[t * trellis.stride + j] = forbidden;
    }
  }
}

}  // namespace

template <class T>
ChainSolver<T>::ChainSolver() : trellis_(std::make_unique<Trellis<T>>()) {}
template <class T>
ChainSolver<T>::ChainSolver(ChainSolver&&) noexcept = default;
template <class T>
ChainSolver<T>& ChainSolver<T>::operator=(ChainSolver&&) noexcept = default;
template <class T>
ChainSolver<T>::~ChainSolver() = default;

template <class T>
void ChainSolver<T>::load(const BasicChain<T>& chain) {
  chain.check_shape();
  Trellis<T>& trellis = *trellis_;
  const bool same_labels = chain.num_labels == trellis.labels;
  trellis.length = 0;  // Until the scores have passed their checks.
  trellis.labels = chain.num_labels;
  trellis.stride = padded(chain.num_labels);
  trellis.messages = Messages::none;
  trellis.has_best = false;
  trellis.batch = {};
  if (chain.length == 0) {
    trellis.log_transitions.has_forward = false;
    return;
  }
  load_transitions(trellis, chain, same_labels);
  load_states(trellis, chain);
  trellis.length = chain.length;
}

template <class T>
BasicChain<T> ChainSolver<T>::chain() const {
  const Trellis<T>& trellis = *trellis_;
  const std::size_t matrices = trellis.length == 0 ? 0 : trellis.num_matrices;
  return {.length = trellis.length,
          .num_labels = trellis.labels,
          .states = {trellis.log_states.data(), trellis.length * trellis.stride},
          .transitions = {trellis.log_transitions.forward.data(), matrices * trellis.matrix_size()},
          .stride = trellis.stride};
}

template <class T>
std::size_t ChainSolver<T>::stride() const {
  return trellis_->stride;
}

template <class T>
double ChainSolver<T>::log_partition() {
  if (trellis_->length == 0) return 0;
  if (trellis_->messages == Messages::none) {
    chain_kernels<T>().sum_product(*trellis_, Messages::forward);
  }
  return trellis_->log_partition;
}

template <class T>
void ChainSolver<T>::require_beliefs() {
  if (trellis_->length == 0) return;
  if (trellis_->messages != Messages::both) {
    chain_kernels<T>().sum_product(*trellis_, Messages::both);
  }
  if (trellis_->log_partition == forbidden) throw Impossible();
}

template <class T>
void ChainSolver<T>::require_best_scores() {
  if (!trellis_->has_best) chain_kernels<T>().max_product(*trellis_);
  if (!trellis_->has_path) throw Impossible();
}

template <class T>
void ChainSolver<T>::require_rows(std::size_t size, std::size_t rows) const {
  if (size == rows * stride()) return;
  throw Error(fmt::format("the marginals need {} rows of {} numbers, but were given room for {}.",
                          rows, stride(), size));
}

template <class T>
void ChainSolver<T>::require_position(std::size_t t, std::size_t size) const {
  if (t < trellis_->length && size == trellis_->labels) return;
  throw Error(fmt::format("{} probabilities at position {} do not fit {} labels and {} positions.",
                          size, t, trellis_->labels, trellis_->length));
}

template <class T>
void ChainSolver<T>::state_marginals(std::span<T> out) {
  require_rows(out.size(), trellis_->length);
  require_beliefs();
  chain_kernels<T>().state_marginals(*trellis_, 0, trellis_->length, out.data());
}

template <class T>
void ChainSolver<T>::pair_marginals(std::span<T> out) {
  require_rows(out.size(), (std::max<std::size_t>(trellis_->length, 1) - 1) * trellis_->labels);
  require_beliefs();
  chain_kernels<T>().pair_marginals(*trellis_, false, out.data());
}

template <class T>
void ChainSolver<T>::summed_pair_marginals(std::span<T> out) {
  require_rows(out.size(), trellis_->labels);
  require_beliefs();
  chain_kernels<T>().pair_marginals(*trellis_, true, out.data());
}

template <class T>
void ChainSolver<T>::label_probabilities(std::size_t t, std::span<double> out) {
  require_position(t, out.size());
  require_beliefs();
  make_room(trellis_->scratch, stride());
  chain_kernels<T>().state_marginals(*trellis_, t, 1, trellis_->scratch.data());
  std::copy_n(trellis_->scratch.data(), out.size(), out.data());
}

template <class T>
void ChainSolver<T>::successor_probabilities(std::size_t t, Label from, std::span<double> out) {
  chain().check_labels(t, {&from, 1});
  require_position(t + 1, out.size());
  require_beliefs();
  make_room(trellis_->scratch, stride());
  chain_kernels<T>().successor_probabilities(*trellis_, t, from, trellis_->scratch.data());
  std::copy_n(trellis_->scratch.data(), out.size(), out.data());
}

template <class T>
void ChainSolver<T>::log_filtered(std::size_t t, std::span<double> out) {
  require_position(t, out.size());
  if (log_partition() == forbidden) throw Impossible();
  const Trellis<T>& trellis = *trellis_;
  for (std::size_t j = 0, at = t * stride(); j < out.size(); ++j, ++at)
    out[j] = as_log(trellis.incoming[at], trellis.space) + trellis.log_states[at];
  const double total = log_sum_exp(out);
  for (double& entry : out) entry -= total;
}

template <class T>
void ChainSolver<T>::log_backward(std::size_t t, std::span<double> out) {
  require_position(t, out.size());
  require_beliefs();
  for (std::size_t j = 0; j < out.size(); ++j)
    out[j] = as_log(trellis_->beta[t * stride() + j], trellis_->space);
}

template <class T>
void ChainSolver<T>::best_scores(std::size_t t, std::span<double> out) {
  require_position(t, out.size());
  require_best_scores();
  std::copy_n(&trellis_->best[t * stride()], out.size(), out.data());
}

template <class T>
double ChainSolver<T>::span_probability(std::size_t first, std::span<const Label> labels) {
  chain().check_labels(first, labels);
  require_beliefs();
  if (labels.empty()) return 1;
  std::vector<double> probabilities(trellis_->labels);
  label_probabilities(first, probabilities);
  double probability = probabilities[labels[0]];
  for (std::size_t k = 1; k < labels.size(); ++k) {
    successor_probabilities(first + k - 1, labels[k - 1], probabilities);
    probability *= probabilities[labels[k]];
  }
  return std::min(probability, 1.0);
}

template <class T>
void ChainSolver<T>::viterbi(std::span<Label> path) {
  const Trellis<T>& trellis = *trellis_;
  if (path.size() != trellis.length) {
    throw Error(fmt::format("the path has room for {} labels, but the chain has {} positions.",
                            path.size(), trellis.length));
  }
  if (path.empty()) return;
  require_best_scores();
  const T* const last = &trellis.best[(trellis.length - 1) * trellis.stride];
  path.back() = static_cast<Label>(std::max_element(last, last + trellis.labels) - last);
  chain_kernels<T>().backtrack(trellis, trellis.length - 1, path.data());
}

template <class T>
std::vector<ScoredPath> ChainSolver<T>::best_paths(std::size_t count) {
  Path best(trellis_->length);
  viterbi(best);
  if (count == 0) return {};
  std::vector<ScoredPath> scored;
  for (Path& path : ranked_paths(*trellis_, std::move(best), count)) {
    const double log_score = chain().log_score(path);
    const double probability = std::min(std::exp(log_score - log_partition()), 1.0);
    scored.push_back({std::move(path), log_score, probability});
  }
  // Rounding in the search can swap near ties. The first path stays the one that viterbi() gives.
  std::ranges::stable_sort(scored.begin() + 1, scored.end(), std::greater(),
                           &ScoredPath::log_score);
  return scored;
}

template <class T>
double ChainSolver<T>::solve_batch(const BasicChain<T>& chains, std::span<const std::size_t> starts,
                                   std::span<T> states, std::span<T> summed_pairs) {
  if (starts.size() < 2 || starts.front() != 0 || starts.back() != chains.length ||
      std::ranges::adjacent_find(starts, std::greater_equal()) != starts.end() ||
      !chains.shares_transitions() || !chains.start.empty() || !chains.end.empty()) {
    throw Error(
        "a batch needs starts that rise from 0 to its length, one transition matrix, and no start "
        "or end scores.");
  }
  load(chains);
  Trellis<T>& trellis = *trellis_;
  const bool both = !states.empty();
  require_rows(states.size(), both ? trellis.length : 0);
  require_rows(summed_pairs.size(), both ? trellis.labels : 0);
  const auto& kernels = chain_kernels<T>();
  trellis.batch = starts;
  const bool solved = kernels.try_sum_product(trellis, both ? Messages::both : Messages::forward);
  if (solved && both) {
    kernels.state_marginals(trellis, 0, trellis.length, states.data());
    kernels.pair_marginals(trellis, true, summed_pairs.data());
  }
  const double log_z =
      solved ? trellis.log_partition : solve_one_by_one(chains, starts, states, summed_pairs);
  trellis.length = 0;
  trellis.batch = {};
  return log_z;
}

template <class T>
double ChainSolver<T>::solve_one_by_one(const BasicChain<T>& chains,
                                        std::span<const std::size_t> starts, std::span<T> states,
                                        std::span<T> summed_pairs) {
  std::ranges::fill(summed_pairs, 0);
  Buffer<T> pairs(summed_pairs.size());
  double log_z = 0;
  for (std::size_t c = 0; c + 1 < starts.size(); ++c) {
    BasicChain<T> one = chains;
    one.length = starts[c + 1] - starts[c];
    const auto rows_of = [&](auto all, std::size_t size) {
      return all.empty() ? all : all.subspan(starts[c] * size, one.length * size);
    };
    one.states = rows_of(chains.states, chains.row_size());
    one.allowed = rows_of(chains.allowed, chains.num_labels);
    load(one);
    if (!states.empty()) {
      state_marginals(rows_of(states, stride()));
      summed_pair_marginals(pairs);
      std::ranges::transform(summed_pairs, pairs, summed_pairs.begin(), std::plus());
    }
    log_z += log_partition();
  }
  return log_z;
}

template class ChainSolver<float>;
template class ChainSolver<double>;

}  // namespace sepset
