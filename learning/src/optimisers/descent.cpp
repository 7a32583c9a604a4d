#include "optimisers/descent.hpp"

#include <cmath>
#include <limits>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/random.hpp"
#include "vector_ops.hpp"

namespace sepset {
namespace {

template <class T>
void keep_where(Chunk c, Buffer<T>& vector, auto condition) {
  T* const values = c(vector).data();
  for (std::size_t j = 0; j < c.size; ++j) {
    const T value = values[j];
    values[j] = condition(j) ? value : 0;
  }
}

}  // namespace

template <class T>
Descent<T>::Descent(const FitContext& context, const Buffer<double>& start)
    : pool_(context.pool),
      penalty_(context.options.penalty()),
      objective_(context.problem, penalty_, pool_, context.options.stop),
      point_{Buffer<T>(start.begin(), start.end()), Buffer<T>(start.size())},
      trial_{Buffer<T>(start.size()), Buffer<T>(start.size())},
      scales_(start.size()),
      slope_(start.size()),
      direction_(start.size()) {
  const auto hints = context.problem.curvature_hints();
  const auto floor = static_cast<T>(std::max(2 * penalty_.l2 + 0.1 * penalty_.l1, 1e-30));
  for_chunks(pool_, size(), [&](Chunk c) {
    // A feature without a hint is taken to be of ordinary size.
    c(scales_) = curvature_hint(1, 1);
    if (!hints.empty()) c(scales_) = (c(hints) > 0).select(c(hints).template cast<T>(), c(scales_));
    c(scales_) = (c(scales_) + floor).rsqrt();
  });
  point_.value = objective_(point_.weights, point_.gradient);
  survey();
}

template <class T>
bool Descent<T>::step() {
  if (move([](Chunk /*chunk*/, Buffer<T>& /*slope*/) {}, false) == 0) return false;
  survey();
  return true;
}

template <class T>
double Descent<T>::promised_fall() const {
  return dot(slope_.data(), slope_.data(), size());
}

// Returns its square before scaling.
template <class T>
double Descent<T>::find_slope(Chunk c) {
  const auto l1 = static_cast<T>(penalty_.l1);
  const T* const w = c(point_.weights).data();
  const T* const g = c(point_.gradient).data();
  T* const slope = c(slope_).data();
  for (std::size_t j = 0; j < c.size; ++j) slope[j] = least_slope(w[j], g[j], l1);
  const double square = c(slope_).template cast<double>().square().sum();
  c(slope_) *= c(scales_);
  return square;
}

template <class T>
void Descent<T>::survey() {
  survey(0, [](Chunk /*chunk*/, int& /*sum*/) {});
}

template <class T>
void Descent<T>::write_secant(Chunk c, Buffer<T>& s, Buffer<T>& y) const {
  c(s) = (c(point_.weights) - c(trial_.weights)) / c(scales_);
  c(y) = (c(point_.gradient) - c(trial_.gradient)) * c(scales_);
  if (penalty_.l1 > 0) keep_where(c, y, [step = c(s).data()](auto j) { return step[j] != 0; });
}

// Returns the fall that the direction promises to first order.
template <class T>
double Descent<T>::choose_direction(const Turn& turn) {
  return sum_chunks(pool_, size(), 0.0, [&](Chunk c, double& fall) {
    c(direction_) = c(slope_);
    turn(c, direction_);
    const T* const w = c(point_.weights).data();
    const T* const slope = c(slope_).data();
    const T* const d = c(direction_).data();
    if (penalty_.l1 > 0) {
      keep_where(c, direction_, [=](auto j) { return (w[j] != 0) | (d[j] * slope[j] > 0); });
    }
    fall += dot(slope, d, c.size);
  });
}

// Backtracks to Armijo's condition, each time to the minimum of a parabola.
template <class T>
double Descent<T>::move(const Turn& turn, bool knows_curvature) {
  const double promised = choose_direction(turn);
  if (promised <= 0 || !std::isfinite(promised)) return 0;
  // The objective cannot fall below 0, which limits a step that knows no curvature.
  double length = std::min(1.0, (knows_curvature ? 4 : 1) * point_.value / promised);
  const double resolution = point_.value * std::numeric_limits<T>::epsilon() / 8;
  for (int attempt = 0; attempt < 30 && length * promised > resolution; ++attempt) {
    for_chunks(pool_, size(), [&](Chunk c) {
      c(trial_.weights) = c(point_.weights) - static_cast<T>(length) * c(direction_) * c(scales_);
      if (penalty_.l1 == 0) return;
      const T* const from = c(point_.weights).data();
      const T* const to = c(trial_.weights).data();
      keep_where(c, trial_.weights, [=](auto j) { return from[j] * to[j] >= 0; });
    });
    trial_.value = objective_(trial_.weights, trial_.gradient);
    const double fall = point_.value - trial_.value;
    if (fall > 1e-4 * length * promised) {
      std::swap(point_, trial_);
      return length;
    }
    length *= std::clamp(0.5 * length * promised / (length * promised - fall), 0.1, 0.5);
  }
  return 0;
}

template class Descent<float>;
template class Descent<double>;

// The adjoint of random numbers is 0 only in the columns of A that are.
std::vector<std::size_t> used_weights(const FitContext& context) {
  const Problem& problem = context.problem;
  const auto evaluator = problem.evaluator<double>();
  Random random(0);
  Buffer<double> sums(problem.num_weights(), 0);
  Buffer<double> values;
  for (std::size_t e = 0; e < problem.num_examples(); ++e) {
    throw_if_cancelled(context.options.stop);
    const std::size_t size = problem.num_potentials(e);
    while (values.size() < size) values.push_back(random.uniform(1, 2));
    evaluator->adjoint(e, std::span(values).first(size), random.uniform(1, 2), sums);
  }
  std::vector<std::size_t> used;
  for (std::size_t k = 0; k < sums.size(); ++k) {
    if (sums[k] != 0) used.push_back(k);
  }
  return used;
}

}  // namespace sepset
