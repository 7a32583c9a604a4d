// L-BFGS (Liu and Nocedal, 1989) and, with an l1 penalty, OWL-QN (Andrew and Gao, 2007).
//
// Curvature is learnt in coordinates scaled by a guess at the Hessian's diagonal, which also makes
// the method indifferent to the units of a feature. OWL-QN departs from the paper in two ways that
// save most of its iterations: only weights at 0 are held to the sign of their pseudo-gradient, and
// weights that did not move add nothing to the curvature.

#include <cmath>
#include <limits>

#include "optimisers/curvature_history.hpp"
#include "optimisers/optimisers.hpp"

namespace sepset {
namespace {

constexpr double unknown = std::numeric_limits<double>::infinity();

// How far the last of these falling values is from their limit, if they go on falling at the
// geometric rate of their last two stretches. L-BFGS has plateaus, so it is never less than a few
// times the last stretch's fall.
double estimated_distance(const std::vector<double>& values) {
  const std::size_t last = values.size() - 1;
  const std::size_t stretch = std::max<std::size_t>(15, last / 5);
  if (last < 2 * stretch) return unknown;
  const double earlier = values[last - 2 * stretch] - values[last - stretch];
  const double later = values[last - stretch] - values[last];
  if (later >= earlier) return unknown;
  constexpr double margin = 4;
  return margin * later * std::max(1.0, later / (earlier - later));
}

template <class T>
class QuasiNewton {
 public:
  QuasiNewton(const FitContext& context, const Buffer<double>& start)
      : pool_(context.pool),
        penalty_(context.options.penalty()),
        objective_(context.problem, penalty_, pool_, context.options.stop),
        size_(start.size()),
        point_{Buffer<T>(start.begin(), start.end()), Buffer<T>(size_)},
        trial_{Buffer<T>(size_), Buffer<T>(size_)},
        scales_(size_),
        slope_(size_),
        direction_(size_) {
    const auto hints = context.problem.curvature_hints();
    const auto floor = static_cast<T>(std::max(2 * penalty_.l2 + 0.1 * penalty_.l1, 1e-30));
    for_chunks(pool_, size_,
               [&](Chunk c) {  // A feature that was never observed has no hint, and is taken to be
                               // of ordinary size.
                 const auto curvature = (c(hints) > 0).select(c(hints), curvature_hint(1, 1));
                 c(scales_) = (curvature.template cast<T>() + floor).rsqrt();
               });
    point_.value = objective_(point_.weights, point_.gradient);
    survey(nullptr);
  }

  // False if no step lowers the objective.
  bool step() {
    if (!search_line(choose_direction())) {
      if (history_.empty()) return false;
      history_.clear();
      if (!search_line(choose_direction())) return false;
    }
    std::swap(point_, trial_);
    survey(&history_.push(size_));
    return true;
  }

  [[nodiscard]] double value() const { return point_.value; }
  [[nodiscard]] Buffer<double> weights() const {
    return {point_.weights.begin(), point_.weights.end()};
  }
  [[nodiscard]] bool is_stationary() const { return squared_slope_ == 0; }

  // What a step along the scaled slope promises.
  [[nodiscard]] double promised_fall() const { return dot(slope_.data(), slope_.data(), size_); }

  // The objective is 2 l2-strongly convex, so it is within |slope|^2 / (4 l2) of its minimum.
  [[nodiscard]] std::optional<double> gap() const {
    if (penalty_.l2 == 0) return std::nullopt;
    return std::min(squared_slope_ / (4 * penalty_.l2), point_.value);
  }

 private:
  struct Point {
    Buffer<T> weights;
    Buffer<T> gradient;  // Of all but the l1 term.
    double value = 0;
  };
  using History = CurvatureHistory<T>;
  struct Sums {
    typename History::Products products = History::Products::Zero();
    double squared_slope = 0;

    void operator+=(const Sums& other) {
      products += other.products;
      squared_slope += other.squared_slope;
    }
  };

  // The subgradient of least length: Andrew and Gao's pseudo-gradient.
  void find_slope(Chunk c) {
    const auto l1 = static_cast<T>(penalty_.l1);
    const T* const w = c(point_.weights).data();
    const T* const g = c(point_.gradient).data();
    T* const slope = c(slope_).data();
    for (std::size_t j = 0; j < c.size; ++j) {
      const T right = g[j] + (w[j] < 0 ? -l1 : l1);
      const T left = g[j] + (w[j] > 0 ? l1 : -l1);
      slope[j] = std::min<T>(right, 0) + std::max<T>(left, 0);
    }
  }

  // Takes in a new point: its slope, and the pair that leads to it from `trial_`, if any.
  void survey(typename History::Pair* pair) {
    const Sums sums = sum_chunks(pool_, size_, Sums(), [&](Chunk c, Sums& sum) {
      find_slope(c);
      sum.squared_slope += c(slope_).template cast<double>().square().sum();
      c(slope_) *= c(scales_);
      if (pair == nullptr) return;
      c(pair->s) = (c(point_.weights) - c(trial_.weights)) / c(scales_);
      c(pair->y) = (c(point_.gradient) - c(trial_.gradient)) * c(scales_);
      if (penalty_.l1 > 0)
        keep_where(c, pair->y, [s = c(pair->s).data()](auto j) { return s[j] != 0; });
      history_.add_products(c, c(slope_).data(), sum.products);
    });
    squared_slope_ = sums.squared_slope;
    if (pair != nullptr && !history_.solve(sums.products)) history_.clear();
  }

  static void keep_where(Chunk c, Buffer<T>& vector, auto condition) {
    T* const values = c(vector).data();
    for (std::size_t j = 0; j < c.size; ++j) {
      const T value = values[j];
      values[j] = condition(j) ? value : 0;
    }
  }

  // Sets direction_ to the scaled step, negated. Returns the fall that it promises to first order.
  double choose_direction() {
    return sum_chunks(pool_, size_, 0.0, [&](Chunk c, double& fall) {
      c(direction_) = c(slope_);
      if (!history_.empty()) history_.multiply(c, direction_);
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
  bool search_line(double promised) {
    if (promised <= 0 || !std::isfinite(promised)) return false;
    // The objective cannot fall below 0, which limits a first step that knows no curvature.
    double length = std::min(1.0, (history_.empty() ? 1 : 4) * point_.value / promised);
    const double resolution = point_.value * std::numeric_limits<T>::epsilon() / 8;
    for (int attempt = 0; attempt < 30 && length * promised > resolution; ++attempt) {
      for_chunks(pool_, size_, [&](Chunk c) {
        c(trial_.weights) = c(point_.weights) - static_cast<T>(length) * c(direction_) * c(scales_);
        if (penalty_.l1 == 0) return;
        const T* const from = c(point_.weights).data();
        const T* const to = c(trial_.weights).data();
        keep_where(c, trial_.weights, [=](auto j) { return from[j] * to[j] >= 0; });
      });
      trial_.value = objective_(trial_.weights, trial_.gradient);
      const double fall = point_.value - trial_.value;
      if (fall > 1e-4 * length * promised) return true;
      length *= std::clamp(0.5 * length * promised / (length * promised - fall), 0.1, 0.5);
    }
    return false;
  }

  const ThreadPool& pool_;
  Penalty penalty_;
  Objective<T> objective_;
  std::size_t size_;
  Point point_;
  Point trial_;
  Buffer<T> scales_;
  Buffer<T> slope_;  // Scaled.
  Buffer<T> direction_;
  double squared_slope_ = 0;  // Unscaled.
  History history_;
};

}  // namespace

template <class T>
void quasi_newton(const FitContext& context, double tolerance, FitResult& result) {
  const FitOptions& options = context.options;
  constexpr std::size_t vectors = 2 * CurvatureHistory<T>::capacity + 8;
  require_memory(static_cast<double>(result.weights.size() * vectors * sizeof(T)), "L-BFGS");
  QuasiNewton<T> method(context, result.weights);
  result.weights = Buffer<double>();
  result.algorithm = options.l1 > 0 ? Algorithm::owlqn : Algorithm::lbfgs;

  std::vector<double> values = {method.value()};
  const double noise = rounding_noise<T>(context.problem);
  const auto distance = [&] {
    if (method.is_stationary()) return 0.0;
    const double bound = method.gap().value_or(method.value() + noise);
    // L-BFGS can sit on a plateau for longer than the estimate looks back, so the bound must come
    // near as well. Under a faint l2 penalty it never does, and then only widens the margin. An l1
    // penalty alone gives no bound, and no penalty at all may let the weights grow for ever.
    const double estimate = estimated_distance(values);
    const double doubt = method.gap().value_or(options.l1 > 0 ? 0 : bound) / 5;
    const double guarded =
        std::max(estimate, options.l2 >= 0.01 ? doubt : std::min(doubt, 20 * estimate));
    return std::min(bound, guarded + noise) / objective_scale(method.value());
  };
  result.stop_reason = StopReason::converged;
  while (distance() > tolerance) {
    if (result.iterations >= options.max_iterations) {
      result.stop_reason = StopReason::iteration_limit;
      break;
    }
    if (!method.step()) {
      // In double, a convex objective that is level and that no step lowers is at its minimum.
      const bool at_minimum =
          std::is_same_v<T, double> && tolerance >= 1e-12 &&
          method.promised_fall() <= std::max(tolerance, 1e-7) * objective_scale(method.value());
      if (!at_minimum) result.stop_reason = StopReason::no_progress;
      break;
    }
    values.push_back(method.value());
    ++result.iterations;
    if (!context.report({result.algorithm, result.iterations, method.value(), distance(),
                         [&] { return method.weights(); }})) {
      result.stop_reason = StopReason::stopped_early;
      break;
    }
  }
  result.weights = method.weights();
  result.objective =
      std::is_same_v<T, double> ? method.value() : exact_objective(context, result.weights);
  result.gap = method.gap();
}

template void quasi_newton<float>(const FitContext&, double, FitResult&);
template void quasi_newton<double>(const FitContext&, double, FitResult&);

}  // namespace sepset
