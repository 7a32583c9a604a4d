// BFGS (Nocedal and Wright, 2006, section 6.1), which forgets no step.

#include <fmt/core.h>

#include "optimisers/descent.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

using Vector = Eigen::VectorXd;

// The inverse Hessian H. An update adds s a^T + a s^T. Early ones are kept as those two vectors,
// and the square matrix is formed only when they would take half its room.
class InverseHessian {
 public:
  [[nodiscard]] bool empty() const { return is_identity_; }

  [[nodiscard]] Vector times(const Vector& v) const {
    Vector product = matrix_.size() == 0 ? v : Vector(matrix_ * v);
    for (const auto& [s, a] : updates_) product += a.dot(v) * s + s.dot(v) * a;
    return scale_ * product;
  }

  // Makes H y = s.
  void update(const Vector& s, const Vector& y) {
    const double curvature = s.dot(y);
    if (curvature <= 1e-12 * s.norm() * y.norm()) return;
    // BFGS is slow to correct an H that is too small, so that is scaled up (Al-Baali, 1998).
    Vector image = times(y);
    const double ratio = curvature / y.dot(image);
    if (is_identity_ || ratio > 1) {
      scale_ *= ratio;
      image *= ratio;
    }
    is_identity_ = false;
    const double along = (1 + y.dot(image) / curvature) / 2;
    updates_.push_back({s, (along * s - image) / (curvature * scale_)});
    if (matrix_.size() > 0 || 4 * std::ssize(updates_) >= s.size()) form_matrix(s.size());
  }

 private:
  struct Update {
    Vector s;
    Vector a;
  };

  void form_matrix(Eigen::Index size) {
    if (matrix_.size() == 0) matrix_.setIdentity(size, size);
    for (const auto& [s, a] : updates_) {
      for (Eigen::Index j = 0; j < size; ++j) matrix_.col(j) += a[j] * s + s[j] * a;
    }
    updates_.clear();
  }

  bool is_identity_ = true;
  double scale_ = 1;
  Eigen::MatrixXd matrix_;  // Empty stands for the identity.
  std::vector<Update> updates_;
};

class Bfgs final : public Descent<double> {
 public:
  Bfgs(const FitContext& context, const Buffer<double>& start, std::vector<std::size_t> used)
      : Descent(context, start), used_(std::move(used)), s_(size()), y_(size()) {}

  bool step() override {
    while (!search()) {
      if (inverse_.empty()) return false;
      inverse_ = {};
    }
    survey(0, [&](Chunk c, int& /*sum*/) { write_secant(c, s_, y_); });
    inverse_.update(whole(s_)(used_), whole(y_)(used_));
    return true;
  }

 private:
  bool search() {
    Buffer<double> turned = slope();
    whole(turned)(used_) = inverse_.times(whole(slope())(used_));
    return move([&](Chunk c, Buffer<double>& out) { c(out) = c(turned); }, !inverse_.empty()) > 0;
  }

  std::vector<std::size_t> used_;
  Buffer<double> s_;
  Buffer<double> y_;
  InverseHessian inverse_;
};

}  // namespace

void bfgs(const FitContext& context, FitResult& result) {
  constexpr std::size_t most_weights = 25000;
  std::vector<std::size_t> used = used_weights(context);
  if (used.size() > most_weights) {
    const auto count = static_cast<double>(used.size());
    throw Error(fmt::format(
        "bfgs needs a matrix of {} for {} weights, and takes at most {} weights. Use lbfgs.",
        format_bytes(count * count * sizeof(double)), used.size(), most_weights));
  }
  Bfgs method(context, result.weights, std::move(used));
  run_batch<double>(context, method, context.options.tolerance, result);
}

}  // namespace sepset
