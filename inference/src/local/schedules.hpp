#pragma once

#include "local/propagation.hpp"

namespace sepset::local {

struct Convergence {
  bool converged = false;
  std::size_t iterations = 0;
  double residual = unlimited;
};

// Each throws if the option is out of range.
void check_tolerance(double tolerance);
void check_damping(double damping);
void check_iterations(std::size_t max_iterations);

// From the leaves to the roots and back, on a layout in breadth-first order.
Convergence pass_twice(Propagation<double>& propagation, const Layout& layout,
                       const std::stop_token& stop);

// Follows the options' schedule until it converges or reaches a limit. The residual schedule needs
// blocks of width 1.
template <class T>
Convergence iterate(Propagation<T>& propagation, const Layout& layout,
                    const LoopyBpOptions& options, const Deadline& deadline);

}  // namespace sepset::local
