#pragma once

#include <Eigen/Core>
#include <deque>

#include "arrays.hpp"
#include "sepset/graph/support/memory.hpp"
#include "vector_ops.hpp"

namespace sepset {

// The inverse Hessian H of L-BFGS (Nocedal, 1980), held as the last few steps s and the changes y
// that they made to the gradient.
//
// The two-loop recursion runs on inner products alone (Chen, Wang and Zhou, 2014). So the vectors,
// which outgrow the cache, are read twice an iteration instead of four times.
template <class T>
class CurvatureHistory {
 public:
  static constexpr int capacity = 6;

  struct Pair {
    Buffer<T> s;
    Buffer<T> y;
  };
  // Row i, for pair i: its s and y with the vector v, and with the newest y.
  using Products = Eigen::Matrix<double, capacity, 4>;

  [[nodiscard]] bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  // Room for a new pair, in the place of the oldest if need be. Fill it before the next products.
  Pair& push(std::size_t size) {
    if (count() < capacity) return pairs_.emplace_back(Pair{Buffer<T>(size), Buffer<T>(size)});
    std::ranges::rotate(pairs_, pairs_.begin() + 1);
    for (auto* gram : {&s_dot_y_, &y_dot_y_}) {
      gram->topLeftCorner(capacity - 1, capacity - 1) =
          gram->bottomRightCorner(capacity - 1, capacity - 1).eval();
    }
    return pairs_.back();
  }

  void add_products(Chunk chunk, const T* v, Products& products) const {
    for (int i = 0; i < count(); ++i) {
      const T* const s = chunk(pairs_[i].s).data();
      const T* const y = chunk(pairs_[i].y).data();
      const T* const newest = chunk(pairs_.back().y).data();
      products.row(i) += Eigen::RowVector4d(dot(s, v, chunk.size), dot(y, v, chunk.size),
                                            dot(s, newest, chunk.size), dot(y, newest, chunk.size));
    }
  }

  // Finds H v as a combination of v and the pairs. False if the newest pair shows no curvature.
  bool solve(const Products& products) {
    const int last = count() - 1;
    s_dot_y_.col(last) = products.col(2);
    y_dot_y_.col(last) = products.col(3);
    y_dot_y_.row(last) = products.col(3).transpose();
    if (s_dot_y_(last, last) <= 0 || y_dot_y_(last, last) <= 0) return false;

    of_s_.setZero();
    of_y_.setZero();
    Coefficients alpha = Coefficients::Zero();
    for (int i = last; i >= 0; --i) {
      alpha[i] = (products(i, 0) + s_dot_y_.row(i).dot(of_y_)) / s_dot_y_(i, i);
      of_y_[i] = -alpha[i];
    }
    of_v_ = s_dot_y_(last, last) / y_dot_y_(last, last);
    of_y_ *= of_v_;
    for (int i = 0; i <= last; ++i) {
      const double y_dot_r =
          of_v_ * products(i, 1) + y_dot_y_.row(i).dot(of_y_) + s_dot_y_.col(i).dot(of_s_);
      of_s_[i] = alpha[i] - y_dot_r / s_dot_y_(i, i);
    }
    return of_s_.allFinite() && of_y_.allFinite();
  }

  // v = H v, for the v that solve() was given.
  void multiply(Chunk chunk, Buffer<T>& v) const {
    chunk(v) *= static_cast<T>(of_v_);
    for (int i = 0; i < count(); ++i) {
      add_scaled(static_cast<T>(of_s_[i]), chunk(pairs_[i].s).data(), chunk(v).data(), chunk.size);
      add_scaled(static_cast<T>(of_y_[i]), chunk(pairs_[i].y).data(), chunk(v).data(), chunk.size);
    }
  }

 private:
  using Coefficients = Eigen::Vector<double, capacity>;
  using Gram = Eigen::Matrix<double, capacity, capacity>;

  [[nodiscard]] int count() const { return static_cast<int>(pairs_.size()); }

  std::deque<Pair> pairs_;       // Oldest first.
  Gram s_dot_y_ = Gram::Zero();  // Only the upper triangle is needed, and right.
  Gram y_dot_y_ = Gram::Zero();
  double of_v_ = 1;
  Coefficients of_s_ = Coefficients::Zero();
  Coefficients of_y_ = Coefficients::Zero();
};

}  // namespace sepset
