// Gradient descent. Each line search starts from the length s.y / y.y, which suited the curvature
// along the last step (Barzilai and Borwein, 1988).

#include "optimisers/descent.hpp"
#include "vector_ops.hpp"

namespace sepset {
namespace {

class GradientDescent final : public Descent<double> {
 public:
  GradientDescent(const FitContext& context, const Buffer<double>& start)
      : Descent(context, start), s_(size()), y_(size()) {}

  bool step() override {
    const auto turn = [&](Chunk c, Buffer<double>& slope) { c(slope) *= length_.value_or(1); };
    while (move(turn, length_.has_value()) == 0) {
      if (!length_) return false;
      length_.reset();
    }
    const auto products = survey(Eigen::Array2d(0, 0), [&](Chunk c, Eigen::Array2d& sum) {
      write_secant(c, s_, y_);
      const double* const y = c(y_).data();
      sum += Eigen::Array2d(dot(c(s_).data(), y, c.size), dot(y, y, c.size));
    });
    length_ = (products > 0).all() ? std::optional(products[0] / products[1]) : std::nullopt;
    return true;
  }

 private:
  Buffer<double> s_;
  Buffer<double> y_;
  std::optional<double> length_;
};

}  // namespace

void gradient_descent(const FitContext& context, FitResult& result) {
  GradientDescent method(context, result.weights);
  run_batch<double>(context, method, context.options.tolerance, result);
}

}  // namespace sepset
