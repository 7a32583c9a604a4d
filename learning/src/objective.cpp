#include "sepset/learning/objective.hpp"

#include <algorithm>
#include <limits>

#include "arrays.hpp"
#include "sepset/graph/support/error.hpp"
#include "vector_ops.hpp"

namespace sepset {

template <class T>
double ExampleVisitor<T>::visit(std::size_t example, std::span<const T> weights, T threshold,
                                bool with_marginals) {
  size_ = problem_->num_potentials(example);
  make_room(potentials_, size_);
  make_room(marginals_, size_);
  evaluator_->potentials(example, weights, threshold, potentials());
  log_partition_ =
      evaluator_->marginals(example, potentials(), with_marginals ? marginals() : std::span<T>());
  double observed = 0;
  for (const std::uint32_t selected : problem_->observed(example))
    observed += potentials_[selected];
  return log_partition_ - observed;
}

template <class T>
std::span<T> ExampleVisitor<T>::residual(std::size_t example) {
  for (const std::uint32_t selected : problem_->observed(example)) marginals_[selected] -= 1;
  return marginals();
}

template <class T>
std::span<T> ExampleVisitor<T>::derivative(std::size_t example, std::span<const T> direction) {
  direction_.resize(size_);
  evaluator_->potentials(example, direction, 0, direction_);
  if (evaluator_->differentiate(example, potentials(), direction_, marginals())) return marginals();

  // Central differences, with the step at which their own error equals that of rounding.
  const Chunk all{0, size_};
  const T largest = all(direction_).abs().maxCoeff();
  const T step = std::cbrt(std::numeric_limits<T>::epsilon()) / (largest > 0 ? largest : 1);
  shifted_.resize(size_);
  all(shifted_) = all(potentials_) + step * all(direction_);
  evaluator_->marginals(example, shifted_, marginals());
  all(shifted_) = all(potentials_) - step * all(direction_);
  evaluator_->marginals(example, shifted_, direction_);
  all(marginals_) = (all(marginals_) - all(direction_)) / (2 * step);
  return marginals();
}

template <class T>
Objective<T>::Objective(const Problem& problem, Penalty penalty, const ThreadPool& pool,
                        std::stop_token stop)
    : problem_(&problem), penalty_(penalty), pool_(&pool), stop_(std::move(stop)) {
  const std::size_t total = total_potentials(problem);
  // A share must be worth a thread's start and a gradient of its own.
  const std::size_t smallest_share = 20000 + problem.num_weights() / 4;
  const std::size_t count = std::clamp<std::size_t>(total / smallest_share, 1, pool.size());

  std::size_t end = 0;
  std::size_t taken = 0;
  for (std::size_t k = 1; k <= count; ++k) {
    const std::size_t begin = end;
    while (end < problem.num_examples() && (k == count || taken < total / count * k)) {
      taken += problem.num_potentials(end++);
    }
    shares_.push_back({ExampleVisitor<T>(problem), begin, end});
  }
}

template <class T>
void Objective<T>::add_loss(Share& share, std::span<const T> weights, std::span<T> gradient) const {
  std::ranges::fill(gradient, 0);
  share.value = 0;
  Evaluator<T>& evaluator = share.visitor.evaluator();
  for (std::size_t e = share.begin; e < share.end; ++e) {
    throw_if_cancelled(stop_);
    if (e + 2 < share.end) {
      evaluator.prefetch_weights(e + 1, weights);
      if (!gradient.empty()) evaluator.prefetch_weights(e, gradient);
      evaluator.prefetch(e + 2);
    }
    const double importance = problem_->importance(e);
    share.value += importance * share.visitor.visit(e, weights, 0, !gradient.empty());
    if (gradient.empty()) continue;
    evaluator.adjoint(e, share.visitor.residual(e), static_cast<T>(importance), gradient);
  }
}

template <class T>
void Objective<T>::run_shares(std::span<T> out, auto work) {
  const auto run_share = [&](std::size_t k) {
    if (k > 0) make_room(shares_[k].gradient, out.size());
    work(shares_[k], k == 0 ? out : std::span(shares_[k].gradient).first(out.size()));
  };
  if (shares_.size() == 1) {
    run_share(0);
  } else {
    pool_->for_ranges(shares_.size(),
                      [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
                        if (begin < end) run_share(begin);
                      });
  }
}

template <class T>
double Objective<T>::operator()(std::span<const T> weights, std::span<T> gradient) {
  run_shares(gradient, [&](Share& share, std::span<T> out) { add_loss(share, weights, out); });
  double value = sum_chunks(*pool_, weights.size(), 0.0, [&](Chunk chunk, double& sum) {
    const T* const w = chunk(weights).data();
    if (penalty_.l2 > 0) sum += penalty_.l2 * dot(w, w, chunk.size);
    if (penalty_.l1 > 0) sum += penalty_.l1 * chunk(weights).abs().template cast<double>().sum();
    if (gradient.empty()) return;
    for (const Share& share : std::span(shares_).subspan(1))
      chunk(gradient) += chunk(share.gradient);
    add_scaled(static_cast<T>(2 * penalty_.l2), w, chunk(gradient).data(), chunk.size);
  });
  for (const Share& share : shares_) value += share.value;
  return std::max(value, 0.0);  // Rounding can take a loss of 0 below it.
}

template <class T>
void Objective<T>::hessian_times(std::span<const T> weights, std::span<const T> direction,
                                 std::span<T> product) {
  run_shares(product, [&](Share& share, std::span<T> out) {
    std::ranges::fill(out, 0);
    for (std::size_t e = share.begin; e < share.end; ++e) {
      throw_if_cancelled(stop_);
      share.visitor.visit(e, weights, 0, true);
      share.visitor.evaluator().adjoint(e, share.visitor.derivative(e, direction),
                                        static_cast<T>(problem_->importance(e)), out);
    }
  });
  for_chunks(*pool_, weights.size(), [&](Chunk chunk) {
    for (const Share& share : std::span(shares_).subspan(1))
      chunk(product) += chunk(share.gradient);
    chunk(product) += static_cast<T>(2 * penalty_.l2) * chunk(direction);
  });
}

Buffer<double> observed_counts(const Problem& problem) {
  const auto evaluator = problem.evaluator<double>();
  Buffer<double> counts(problem.num_weights(), 0);
  Buffer<double> selections;
  for (std::size_t e = 0; e < problem.num_examples(); ++e) {
    selections.assign(problem.num_potentials(e), 0);
    for (const std::uint32_t selected : problem.observed(e)) selections[selected] += 1;
    evaluator->adjoint(e, selections, problem.importance(e), counts);
  }
  return counts;
}

template class ExampleVisitor<float>;
template class ExampleVisitor<double>;
template class Objective<float>;
template class Objective<double>;

}  // namespace sepset
