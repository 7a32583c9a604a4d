#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"

// Walking through up to three tables at once.
namespace sepset {

using Scope = std::span<const Variable>;
using Offsets = std::array<std::size_t, 3>;

// A variable, and how far each table moves for one of its states: 0 if the table lacks it.
struct Axis {
  Variable variable = 0;
  std::size_t size = 1;
  Offsets strides = {};
};
using Axes = std::vector<Axis>;  // The fastest first.

// The axes of the first table, then those that the second adds, then the third.
inline void find_axes(const FactorGraph& graph, const std::array<Scope, 3>& scopes, Axes& axes) {
  axes.clear();
  for (std::size_t table = 0; table < scopes.size(); ++table) {
    const std::size_t known = axes.size();
    std::size_t stride = 1;
    for (auto v = scopes[table].rbegin(); v != scopes[table].rend(); ++v) {
      std::size_t k = 0;
      while (k < known && axes[k].variable != *v) ++k;
      Axis& axis = k < known ? axes[k] : axes.emplace_back(*v, graph.num_states(*v));
      axis.strides[table] = stride;
      stride *= axis.size;
    }
  }
}

// As a double, since a plan's tables may be astronomical.
inline double joint_states(const FactorGraph& graph, Scope scope) {
  double size = 1;
  for (const Variable v : scope) size *= static_cast<double>(graph.num_states(v));
  return size;
}

inline std::size_t joint_states(std::span<const Axis> axes) {
  std::size_t size = 1;
  for (const Axis& axis : axes) size *= axis.size;
  return size;
}

// One table's offset for each joint state of the axes.
inline void list_offsets(std::span<const Axis> axes, std::size_t table,
                         std::vector<std::size_t>& offsets) {
  offsets.resize(joint_states(axes));
  offsets[0] = 0;
  std::size_t filled = 1;
  for (const Axis& axis : axes) {
    const std::size_t stride = axis.strides[table];
    for (std::size_t state = 1; state < axis.size; ++state) {
      for (std::size_t k = 0; k < filled; ++k) {
        offsets[state * filled + k] = offsets[k] + state * stride;
      }
    }
    filled *= axis.size;
  }
}

// For each entry of a table over `scope`, the entry of a table over `other` that agrees with it and
// has state 0 for the variables that `scope` lacks.
class EntryMap {
 public:
  std::span<const std::size_t> operator()(const FactorGraph& graph, Scope scope, Scope other) {
    find_axes(graph, {scope, other}, axes_);
    list_offsets(std::span(axes_).first(scope.size()), 1, offsets_);
    return offsets_;
  }

 private:
  Axes axes_;
  std::vector<std::size_t> offsets_;
};

// Counts through the joint states of some axes, wrapping round at the end.
class Odometer {
 public:
  explicit Odometer(std::span<const Axis> axes, std::size_t start = 0) : axes_(axes) {
    for (std::size_t k = 0; k < axes.size(); ++k) {
      states_[k] = start == 0 ? 0 : static_cast<State>(start % axes[k].size);
      start = start == 0 ? 0 : start / axes[k].size;
      move(axes[k], states_[k]);
    }
  }

  void advance() {
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      if (++states_[k] < axes_[k].size) return move(axes_[k], 1);
      states_[k] = 0;
      move(axes_[k], 1 - axes_[k].size);
    }
  }

  [[nodiscard]] std::size_t offset(std::size_t table) const { return offsets_[table]; }
  [[nodiscard]] State state(std::size_t axis) const { return states_[axis]; }

 private:
  void move(const Axis& axis, std::size_t states) {
    for (std::size_t t = 0; t < offsets_.size(); ++t) offsets_[t] += states * axis.strides[t];
  }

  std::span<const Axis> axes_;
  std::array<State, 64> states_;  // An axis has two states or more, and offsets have 64 bits.
  Offsets offsets_ = {};
};

}  // namespace sepset
