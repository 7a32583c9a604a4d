#pragma once

#include <algorithm>
#include <utility>

#include "local/acceleration.hpp"
#include "local/schedules.hpp"

namespace sepset::local {

// What steers an iteration when the caller sets no damping. A gentle cold start keeps the first
// colour from choosing the fixed point alone. Later the damping rises while there is no progress.
// If that is not enough, acceleration gets a trial, and stays if it has come close.
template <class T>
class Steering {
 public:
  Steering(bool is_cold, bool may_accelerate)
      : is_cold_(is_cold), may_accelerate_(may_accelerate) {}

  // Returns the damping for the next iteration.
  double steer(const Convergence& state, std::span<T> messages) {
    if (state.iterations < gentle_start) return is_cold_ ? 0.5 : 0;
    if (may_accelerate_ && state.iterations >= trial_start) {
      closest_ = std::min(closest_, state.residual);
      may_accelerate_ = state.iterations < trial_end || closest_ < close;
      acceleration_.extrapolate(messages);
      return 0;
    }
    largest_ = std::max(largest_, state.residual);
    if (state.iterations % window == 0) {
      if (largest_ > 0.9 * largest_before_) damping_ = std::min(most_damping, (1 + damping_) / 2);
      largest_before_ = std::exchange(largest_, 0);
    }
    return damping_;
  }

 private:
  static constexpr std::size_t gentle_start = 4;
  static constexpr std::size_t window = 20;
  static constexpr double most_damping = 0.875;
  static constexpr std::size_t trial_start = 100;
  static constexpr std::size_t trial_end = 400;
  static constexpr double close = 0.05;

  bool is_cold_;
  bool may_accelerate_;
  Acceleration<T> acceleration_;
  double closest_ = unlimited;
  double largest_ = 0;  // Of the residuals in this window.
  double largest_before_ = unlimited;
  double damping_ = 0;
};

}  // namespace sepset::local
