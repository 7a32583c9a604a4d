#pragma once

#include <functional>

#include "arrays.hpp"
#include "optimisers/batch.hpp"

namespace sepset {

// A line search, and all else that gradient descent, Newton's method, BFGS and L-BFGS share. They
// differ only in the matrix by which they turn the slope into a step.
//
// Slopes and steps are in coordinates scaled by a guess at the Hessian's diagonal, which makes
// every method indifferent to the units of a feature.
//
// An l1 penalty is handled as in OWL-QN (Andrew and Gao, 2007), with two departures that save most
// of its iterations: only weights at 0 are held to the sign of their slope, and weights that did
// not move add nothing to the curvature.
template <class T>
class Descent : public BatchMethod {
 public:
  Descent(const FitContext& context, const Buffer<double>& start);

  // Straight down the slope.
  bool step() override;

  [[nodiscard]] double value() const final { return point_.value; }
  [[nodiscard]] Buffer<double> weights() const final {
    return {point_.weights.begin(), point_.weights.end()};
  }
  [[nodiscard]] std::optional<double> gap() const final {
    return gap_from_slope(squared_slope_, point_.value, penalty_);
  }
  [[nodiscard]] double promised_fall() const final;

 protected:
  static constexpr std::size_t num_vectors = 8;

  // Searches along minus the slope, after turn(chunk, slope) has multiplied it by the method's
  // matrix in place. Returns the fraction of that step that it took, or 0 if none would do. After
  // a step, call survey().
  using Turn = std::function<void(Chunk, Buffer<T>&)>;
  double move(const Turn& turn, bool knows_curvature);

  // Finds the slope at a new point. While each chunk is in cache it calls add(chunk, sum), and
  // returns the total.
  template <class Sum>
  Sum survey(const Sum& zero, auto add) {
    struct Sums {
      Sum given;
      double squared_slope = 0;

      void operator+=(const Sums& other) {
        given += other.given;
        squared_slope += other.squared_slope;
      }
    };
    const Sums sums = sum_chunks(pool_, size(), Sums{zero}, [&](Chunk c, Sums& sum) {
      sum.squared_slope += find_slope(c);
      add(c, sum.given);
    });
    squared_slope_ = sums.squared_slope;
    return sums.given;
  }
  void survey();

  // The last step, and the change that it made to the gradient.
  void write_secant(Chunk c, Buffer<T>& s, Buffer<T>& y) const;

  [[nodiscard]] std::size_t size() const { return slope_.size(); }
  [[nodiscard]] const ThreadPool& pool() const { return pool_; }
  [[nodiscard]] const Buffer<T>& position() const { return point_.weights; }  // Not scaled.
  [[nodiscard]] const Buffer<T>& slope() const { return slope_; }
  [[nodiscard]] const Buffer<T>& scales() const { return scales_; }
  [[nodiscard]] Objective<T>& objective() { return objective_; }

 private:
  struct Point {
    Buffer<T> weights;
    Buffer<T> gradient;  // Of all but the l1 term.
    double value = 0;
  };

  double find_slope(Chunk c);
  double choose_direction(const Turn& turn);

  const ThreadPool& pool_;
  Penalty penalty_;
  Objective<T> objective_;
  Point point_;
  Point trial_;  // After a step, the point before it.
  Buffer<T> scales_;
  Buffer<T> slope_;
  Buffer<T> direction_;       // The step, negated.
  double squared_slope_ = 0;  // Not scaled.
};

// The weights that some example uses. The rest are gaps, or have no data.
[[nodiscard]] std::vector<std::size_t> used_weights(const FitContext& context);

}  // namespace sepset
