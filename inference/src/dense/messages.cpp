#include "dense/messages.hpp"

#include <algorithm>
#include <numeric>

namespace sepset::dense {

Messages::Messages(const DenseTerm& term, GaussianFilter filter, std::size_t labels)
    : filter_(std::move(filter)),
      labels_(labels),
      stride_(stride_for(labels)),
      gains_(stride_, 0),
      current_(filter_.lattice().allocate_rows(stride_)),
      next_(filter_.lattice().allocate_rows(stride_)) {
  const auto cost = [&](State a, State b) {
    return term.weight * (term.compatibility.cost(a, b) + term.compatibility.cost(b, a)) / 2;
  };
  constant_ = labels > 1 ? cost(0, 1) : 0;
  bool is_diagonal = true;
  for (State a = 0; a < labels; ++a) {
    gains_[a] = static_cast<float>(cost(a, a) - constant_);
    if (term.compatibility.kind() == CompatibilityKind::potts) continue;
    for (State b = 0; b < a; ++b) is_diagonal = is_diagonal && cost(a, b) == constant_;
  }
  if (is_diagonal) return;

  constant_ = 0;
  gains_.assign(stride_, 1);
  matrix_.assign(labels * stride_, 0);
  for (State a = 0; a < labels; ++a) {
    for (State b = 0; b < labels; ++b) matrix_[a * stride_ + b] = static_cast<float>(cost(a, b));
  }
}

void Messages::add_to(std::size_t part, std::size_t tile, float* costs) const {
  const Lattice& lattice = filter_.lattice();
  kernels_->slice(lattice.simplices(tile), lattice.rows_of(part, current_, stride_).data(),
                  gains_.data(), costs, stride_);
}

void Messages::clear(std::size_t part) {
  std::ranges::fill(filter_.lattice().rows_of(part, next_, stride_), 0.0F);
}

void Messages::collect(std::size_t part, std::size_t tile, const float* probabilities) {
  const Lattice& lattice = filter_.lattice();
  kernels_->splat(lattice.simplices(tile), probabilities,
                  lattice.rows_of(part, next_, stride_).data(), stride_);
}

void Messages::finish(const ThreadPool& pool) {
  filter_.lattice().blur(next_, current_, stride_, pool);
  if (matrix_.empty()) return current_.swap(next_);
  pool.for_ranges(
      filter_.lattice().rows(), [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
        kernels_->multiply(matrix_.data(), labels_, end - begin, &next_[begin * stride_],
                           &current_[begin * stride_], stride_);
      });
}

double Messages::mean_energy(std::span<const float> probabilities, const ThreadPool& pool) const {
  Buffer<float> filtered(probabilities.size());
  filter_.apply(probabilities, filtered, pool);
  double total = 0;
  for (std::size_t at = 0; at < filtered.size(); at += labels_) {
    const float* const around = &filtered[at];
    for (std::size_t a = 0; a < labels_; ++a) {
      const double cost = matrix_.empty() ? gains_[a] * around[a]
                                          : std::inner_product(around, around + labels_,
                                                               &matrix_[a * stride_], 0.0);
      total += probabilities[at + a] * cost + constant_ * around[a];
    }
  }
  return total / 2;
}

}  // namespace sepset::dense
