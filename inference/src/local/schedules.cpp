#include "local/schedules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "local/steering.hpp"

namespace sepset::local {
namespace {

// An accelerated iteration reads all its copies of the messages, which pays only within the cache.
template <class T>
bool may_accelerate(const Layout& layout, const LoopyBpOptions& options) {
  if (options.schedule == BpSchedule::residual) return false;  // It is no fixed map.
  constexpr std::size_t most_bytes = 64 << 20;
  const std::size_t bytes = layout.sizes().messages * Acceleration<T>::copies * sizeof(T);
  const std::size_t tables = layout.sizes().tables * sizeof(T);
  return bytes <= most_bytes &&
         (options.budget.memory == 0 || tables + bytes <= options.budget.memory);
}

// How much the inputs of each block have changed since its last update, in a tournament tree.
class Backlog {
 public:
  explicit Backlog(std::size_t blocks) : leaves_(std::bit_ceil(blocks)), tree_(2 * leaves_) {
    for (std::size_t block = 0; block < blocks; ++block) raise(block, unlimited);
  }

  // The block with the largest change, which is set to 0.
  std::size_t take() {
    std::size_t node = 1;
    while (node < leaves_) node = 2 * node + (tree_[2 * node] < tree_[2 * node + 1] ? 1 : 0);
    tree_[node] = 0;
    for (std::size_t up = node / 2; up > 0; up /= 2) {
      tree_[up] = std::max(tree_[2 * up], tree_[2 * up + 1]);
    }
    return node - leaves_;
  }

  void raise(std::size_t block, double change) {
    for (std::size_t node = leaves_ + block; node > 0 && tree_[node] < change; node /= 2) {
      tree_[node] = change;
    }
  }

 private:
  std::size_t leaves_;
  std::vector<double> tree_;
};

// With blocks of width 1, a site's number is its block's.
template <class T>
double update_by_residual(Propagation<T>& propagation, const Layout& layout, Backlog& backlog,
                          double damping, double tolerance) {
  double residual = 0;
  const auto update = [&](std::size_t index) {
    const Block& block = layout.blocks()[index];
    const double change = propagation.update(block);
    residual = std::max(residual, change);
    backlog.raise(index, damping * change);
    for (const Slot& slot : layout.slots(block)) {
      for (const Link& link : layout.links(slot)) backlog.raise(*layout.link_sites(link), change);
    }
  };
  const std::size_t count = layout.blocks().size();
  for (std::size_t k = 0; k < count; ++k) update(backlog.take());
  if (residual > tolerance) return residual;
  // A change that is small for one variable can matter to its neighbour, so all are checked.
  for (std::size_t k = 0; k < count; ++k) update(k);
  return residual;
}

}  // namespace

void check_tolerance(double tolerance) {
  if (tolerance >= 0) return;
  throw Error(fmt::format("the tolerance is {}, but must be 0 or more.", tolerance));
}

void check_damping(double damping) {
  if (damping >= 0 && damping < 1) return;
  throw Error(fmt::format("the damping is {}, but must be at least 0 and below 1.", damping));
}

void check_iterations(std::size_t max_iterations) {
  if (max_iterations == 0) throw Error("max_iterations is 0, but must be 1 or more.");
}

Convergence pass_twice(Propagation<double>& propagation, const Layout& layout,
                       const std::stop_token& stop) {
  const auto update = [&](const Block& block) {
    throw_if_cancelled(stop);
    propagation.update(block);
  };
  std::ranges::for_each(layout.blocks() | std::views::reverse, update);
  std::ranges::for_each(layout.blocks(), update);
  return {.converged = true, .iterations = 2, .residual = 0};
}

template <class T>
Convergence iterate(Propagation<T>& propagation, const Layout& layout,
                    const LoopyBpOptions& options, const Deadline& deadline) {
  const bool is_coarse = std::is_same_v<T, float> && options.tolerance > 0;
  const double tolerance = is_coarse ? std::max(options.tolerance, 1e-5) : options.tolerance;
  Backlog backlog(options.schedule == BpSchedule::residual ? layout.blocks().size() : 0);
  Steering<T> steering(
      options.warm_start == nullptr,
      propagation.semiring() == Semiring::sum_product && may_accelerate<T>(layout, options));
  Convergence state;
  // The first few cost less than the set-up did, and without them the answer means nothing.
  constexpr std::size_t fewest = 10;
  while (!state.converged && state.iterations < options.max_iterations &&
         (!deadline.passed() || state.iterations < fewest)) {
    const double damping =
        options.damping ? *options.damping : steering.steer(state, propagation.numbers());
    propagation.set_damping(damping);
    switch (options.schedule) {
      case BpSchedule::sequential:
        state.residual = propagation.update_class_by_class();
        break;
      case BpSchedule::parallel:
        state.residual = propagation.update_all_at_once();
        break;
      case BpSchedule::residual:
        state.residual = update_by_residual(propagation, layout, backlog, damping, tolerance);
        break;
    }
    ++state.iterations;
    state.converged = state.residual <= tolerance;
    if (options.progress) options.progress(state.iterations, state.residual);
  }
  return state;
}

template Convergence iterate(Propagation<float>&, const Layout&, const LoopyBpOptions&,
                             const Deadline&);
template Convergence iterate(Propagation<double>&, const Layout&, const LoopyBpOptions&,
                             const Deadline&);

}  // namespace sepset::local
