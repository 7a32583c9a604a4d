// Newton's method. A small model's Hessian is written out and factorised. A large one's is used
// only through products, by conjugate gradients (Nocedal and Wright, 2006, section 7.1).
//
// A multiple of the identity is added (Levenberg, 1944), since the Hessian is singular without an
// l2 penalty. It shrinks whenever a whole step succeeds.

#include <Eigen/Cholesky>
#include <cmath>

#include "optimisers/descent.hpp"

namespace sepset {
namespace {

using Vector = Eigen::VectorXd;

class Newton final : public Descent<double> {
 public:
  Newton(const FitContext& context, const Buffer<double>& start)
      : Descent(context, start),
        has_l1_(context.options.l1 > 0),
        used_(used_weights(context)),
        direction_(size()),
        product_(size()) {
    // Writing the Hessian takes a pass for each column, and only a convex loss's is definite.
    constexpr std::size_t most_columns = 500;
    constexpr std::size_t most_work = 2'000'000;
    is_small_ = context.problem.is_fully_observed() && used_.size() <= most_columns &&
                used_.size() * total_potentials(context.problem) <= most_work;
  }

  bool step() override {
    // Weights that the l1 penalty holds at 0 stay out of the system.
    free_ = used_;
    std::erase_if(free_, [&](auto k) { return has_l1_ && position()[k] == 0 && slope()[k] == 0; });
    const Vector right_side = whole(slope())(free_);
    Buffer<double> turned = slope();
    whole(turned)(free_) = is_small_ ? factorise(right_side) : conjugate_gradients(right_side);

    const double taken = move([&](Chunk c, Buffer<double>& out) { c(out) = c(turned); }, true);
    damping_ = std::max(damping_ * (taken == 1 ? 0.2 : 4), 1e-10);
    if (taken == 0) return Descent::step();
    survey();
    return true;
  }

 private:
  // The scaled and damped Hessian of the free weights, times v.
  Vector times(const Vector& v) {
    whole(direction_) = 0;
    whole(direction_)(free_) = v.array() * whole(scales())(free_);
    objective().hessian_times(position(), direction_, product_);
    return whole(product_)(free_) * whole(scales())(free_) + damping_ * v.array();
  }

  Vector factorise(const Vector& right_side) {
    const Eigen::Index count = right_side.size();
    Eigen::MatrixXd hessian(count, count);
    for (Eigen::Index j = 0; j < count; ++j) hessian.col(j) = times(Vector::Unit(count, j));
    return hessian.ldlt().solve(right_side);
  }

  // Solves more exactly as the slope vanishes, which keeps convergence faster than linear.
  Vector conjugate_gradients(Vector residual) {
    constexpr int most_products = 200;
    double square = residual.squaredNorm();
    const double enough = square * std::min(0.04, std::sqrt(square / objective_scale(value())));
    Vector solution = Vector::Zero(residual.size());
    Vector direction = residual;
    for (int k = 0; k < most_products && square > enough; ++k) {
      const Vector image = times(direction);
      const double curvature = direction.dot(image);
      if (curvature <= 0) break;
      solution += square / curvature * direction;
      residual -= square / curvature * image;
      const double previous = std::exchange(square, residual.squaredNorm());
      direction = residual + square / previous * direction;
    }
    return solution;
  }

  bool has_l1_;
  bool is_small_;
  double damping_ = 1;
  std::vector<std::size_t> used_;
  std::vector<std::size_t> free_;
  Buffer<double> direction_;
  Buffer<double> product_;
};

}  // namespace

void newton(const FitContext& context, FitResult& result) {
  Newton method(context, result.weights);
  run_batch<double>(context, method, context.options.tolerance, result);
}

}  // namespace sepset
