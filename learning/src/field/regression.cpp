#include "field/regression.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "field/kernels.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"
#include "vector_ops.hpp"

namespace sepset {
namespace {

// Shrinks each effect's part of x toward 0 by step * penalty. Returns the penalty of what is left.
double shrink_groups(std::span<const Effect> effects, double step, Eigen::VectorXd& x) {
  double penalty = 0;
  for (Eigen::Index at = 0; const Effect& effect : effects) {
    auto group = x.segment(at, std::ssize(effect.coefficients));
    const double length = group.norm();
    const double left = std::max(length - step * effect.penalty, 0.0);
    if (length > 0) group *= left / length;
    penalty += effect.penalty * left;
    at += group.size();
  }
  return penalty;
}

Eigen::VectorXd joined(std::span<const Effect> effects) {
  std::vector<double> all;
  for (const Effect& effect : effects)
    all.insert(all.end(), effect.coefficients.begin(), effect.coefficients.end());
  return Eigen::Map<Eigen::VectorXd>(all.data(), std::ssize(all));
}

std::span<double> view(Eigen::VectorXd& x) { return {x.data(), x.data() + x.size()}; }

}  // namespace

Regression::Regression(const Samples& rows, const Contrasts& target,
                       std::span<const Effect> effects)
    : target_(&target),
      classes_(target.size() + 1),
      rows_(rows.num_rows()),
      tile_(padded(std::clamp<std::size_t>(rows_, 1, 256))) {
  for (const Effect& effect : effects.subspan(1)) features_ += effect.contrasts->size();
  const std::size_t length = (rows_ + tile_ - 1) / tile_ * tile_;
  const double bytes = 8.0 * static_cast<double>(length * (features_ + classes_));
  if (bytes > 1e8) require_memory(bytes, "the regression of one variable on the others");
  weights_.assign(length, 0);
  labels_.assign(length, 0);
  design_.assign(length * features_, 0);
  probabilities_.resize(length * classes_);
  errors_.resize(tile_);

  std::vector<double> label_of(rows.columns[0].num_states);
  for (std::size_t c = 0; c < classes_; ++c) label_of[target.states()[c]] = static_cast<double>(c);
  for (std::size_t row = 0; row < rows_; ++row) {
    const Samples::Cell cell = rows.columns[0].cells[row];
    if (cell == Samples::missing) continue;
    labels_[row] = label_of[cell];
    weights_[row] = rows.weights[row];
    total_weight_ += weights_[row];
  }
  for (double& weight : weights_) weight /= total_weight_ > 0 ? total_weight_ : 1;

  double* out = design_.data();
  for (std::size_t at = 0; at < rows_; at += tile_) {
    out = std::fill_n(out, tile_, 1.0);
    for (std::size_t k = 1; k < effects.size(); ++k) {
      const Contrasts& contrasts = *effects[k].contrasts;
      const auto cells = std::span(rows.columns[k].cells).subspan(at, std::min(tile_, rows_ - at));
      for (std::size_t i = 0; i < contrasts.size(); ++i, out += tile_)
        std::ranges::transform(cells, out, [&](Samples::Cell cell) { return contrasts(cell, i); });
    }
  }
}

// The work is done on each class's score less that of class 0, which saves one class in all.
double Regression::evaluate(std::span<const double> coefficients, std::span<double> gradient) {
  const std::size_t width = classes_ - 1;
  const auto relative = [&](std::size_t c, std::size_t j) {
    return (*target_)(target_->states()[c], j) - (*target_)(target_->states()[0], j);
  };
  std::vector<double> slopes(features_ * classes_);
  std::vector<double> sums(features_ * classes_);
  const auto for_each_term = [&](auto term) {
    for (std::size_t f = 0; f < features_; ++f) {
      for (std::size_t c = 1; c < classes_; ++c) {
        for (std::size_t j = 0; j < width; ++j)
          term(c * features_ + f, f * width + j, relative(c, j));
      }
    }
  };
  for_each_term([&](auto cf, auto fj, double r) { slopes[cf] += coefficients[fj] * r; });

  double loss = 0;
  for (std::size_t at = 0; at < rows_; at += tile_) {
    const double* const x = &design_[at * features_];
    double* const p = &probabilities_[at * classes_];
    std::fill_n(p, tile_, 0.0);
    for (std::size_t c = 1; c < classes_; ++c)
      combine_rows(&slopes[c * features_], x, features_, tile_, p + c * tile_);
    loss += softmax_loss(p, classes_, tile_, &labels_[at], &weights_[at]);
    for (std::size_t c = 1; c < classes_; ++c) {
      const auto label = static_cast<double>(c);
      for (std::size_t i = 0; i < tile_; ++i)
        errors_[i] = weights_[at + i] * (p[c * tile_ + i] - (labels_[at + i] == label ? 1.0 : 0.0));
      add_products(errors_.data(), x, features_, tile_, &sums[c * features_]);
    }
  }
  std::ranges::fill(gradient, 0);
  for_each_term([&](auto cf, auto fj, double r) { gradient[fj] += sums[cf] * r; });
  return loss;
}

// A hundredth of the length of the gradient's noise.
double Regression::tolerance() const {
  return 0.01 * std::sqrt(static_cast<double>(features_ * (classes_ - 1)) / (total_weight_ + 100));
}

// Proximal gradient with Barzilai-Borwein steps, each of which must beat the worst of the last few
// values (SpaRSA; Wright, Nowak and Figueiredo, 2009).
double Regression::solve(std::span<Effect> effects, const std::stop_token& stop) {
  constexpr std::size_t max_evaluations = 2000;
  Eigen::VectorXd x = joined(effects);
  Eigen::VectorXd gradient(x.size());
  Eigen::VectorXd next_gradient(x.size());
  double loss = evaluate(view(x), view(gradient));
  std::array<double, 10> recent{};
  recent.fill(loss + shrink_groups(effects, 0, x));
  double step = 1;
  for (std::size_t count = 0, accepted = 0;; ++count) {
    throw_if_cancelled(stop);
    Eigen::VectorXd next = x - gradient;
    shrink_groups(effects, 1, next);
    if ((next - x).norm() <= tolerance()) break;
    next = x - step * gradient;
    const double penalty = shrink_groups(effects, step, next);
    const double next_loss = evaluate(view(next), view(next_gradient));
    const double moved = (next - x).squaredNorm();
    if (!(next_loss + penalty <= std::ranges::max(recent) - 1e-4 * moved / step)) {
      step /= 4;
      if (step > 1e-12) continue;
      evaluate(view(x), view(gradient));
      break;
    }
    const double curvature = (next - x).dot(next_gradient - gradient);
    step = curvature > 0 ? std::min(moved / curvature, 1e6) : 1;
    x.swap(next);
    gradient.swap(next_gradient);
    loss = next_loss;
    recent[accepted++ % recent.size()] = loss + penalty;
    if (count >= max_evaluations) break;
  }
  for (const double* from = x.data(); Effect & effect : effects) {
    std::copy_n(from, effect.coefficients.size(), effect.coefficients.begin());
    from += effect.coefficients.size();
  }
  return 2 * total_weight_ * loss;
}

std::vector<double> Regression::expected(auto function) const {
  std::vector<double> means(weights_.size());
  for (std::size_t c = 0; c < classes_; ++c) {
    const double value = function(target_->states()[c]);
    for (std::size_t at = 0; at < rows_; at += tile_)
      add_scaled(value, &probabilities_[at * classes_ + c * tile_], &means[at], tile_);
  }
  return means;
}

std::vector<double> Regression::covariances(std::size_t j, std::size_t k) const {
  const Contrasts& target = *target_;
  const auto first = expected([&](std::size_t s) { return target(s, j); });
  const auto second = expected([&](std::size_t s) { return target(s, k); });
  auto both = expected([&](std::size_t s) { return target(s, j) * target(s, k); });
  for (std::size_t row = 0; row < both.size(); ++row)
    both[row] = weights_[row] * (both[row] - first[row] * second[row]);
  return both;
}

std::vector<float> Regression::residuals(std::size_t j) const {
  const auto means = expected([&](std::size_t s) { return (*target_)(s, j); });
  std::vector<float> values(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::size_t state = target_->states()[static_cast<std::size_t>(labels_[row])];
    values[row] = weights_[row] > 0 ? static_cast<float>((*target_)(state, j) - means[row]) : 0;
  }
  return values;
}

double Regression::variance_left() const {
  double total = 0;
  for (std::size_t j = 0; j < target_->size(); ++j) {
    const std::vector<double> variances = covariances(j, j);
    total += std::reduce(variances.begin(), variances.end());
  }
  return total / static_cast<double>(target_->size());
}

// n b' ((H^-1)_bb)^-1 b for each effect b, where H = Sum_row (x x') (x) Cov(target's contrasts).
std::vector<double> Regression::wald_statistics(std::span<const Effect> effects) const {
  constexpr std::size_t most_coefficients = 1000;
  const std::size_t width = target_->size();
  std::vector<double> statistics(effects.size());
  if (features_ * width > most_coefficients) return statistics;

  const auto size = static_cast<Eigen::Index>(features_ * width);
  // The ridge keeps it invertible when columns repeat each other.
  Eigen::MatrixXd hessian = 1e-9 * Eigen::MatrixXd::Identity(size, size);
  for (std::size_t j = 0; j < width; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      const std::vector<double> gram = weighted_gram(covariances(j, k));
      for (std::size_t f = 0; f < features_; ++f) {
        for (std::size_t g = 0; g < features_; ++g) {
          const double value = gram[std::max(f, g) * features_ + std::min(f, g)];
          hessian(f * width + j, g * width + k) += value;
          if (k < j) hessian(g * width + k, f * width + j) += value;
        }
      }
    }
  }
  const Eigen::LLT<Eigen::MatrixXd> factors(hessian);
  if (factors.info() != Eigen::Success) return statistics;
  const Eigen::MatrixXd inverse = factors.solve(Eigen::MatrixXd::Identity(size, size));
  for (Eigen::Index e = 0, at = 0; const Effect& effect : effects) {
    const Eigen::MatrixXd b = joined({&effect, 1});
    const Eigen::LLT<Eigen::MatrixXd> block(inverse.block(at, at, b.size(), b.size()));
    const Eigen::MatrixXd solved = block.solve(b);
    statistics[e++] =
        block.info() == Eigen::Success ? total_weight_ * b.cwiseProduct(solved).sum() : 0;
    at += b.size();
  }
  return statistics;
}

// The lower triangle of Sum_row weight x x'.
std::vector<double> Regression::weighted_gram(std::span<const double> weights) const {
  std::vector<double> gram(features_ * features_);
  Buffer<double> weighted(tile_);
  for (std::size_t at = 0; at < rows_; at += tile_) {
    const double* const x = &design_[at * features_];
    for (std::size_t f = 0; f < features_; ++f) {
      for (std::size_t i = 0; i < tile_; ++i) weighted[i] = weights[at + i] * x[f * tile_ + i];
      add_products(weighted.data(), x, f + 1, tile_, &gram[f * features_]);
    }
  }
  return gram;
}

}  // namespace sepset
