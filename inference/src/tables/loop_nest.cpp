#include "tables/loop_nest.hpp"

#include <algorithm>
#include <numeric>

namespace sepset {
namespace {

using Lie = LoopNest::Lie;
using Sizes = std::array<double, 3>;

constexpr std::size_t cache_line = 8;  // All in doubles.
constexpr std::size_t longest_tile = 512;
constexpr double largest_block = 32768;  // Of the three tables together.

std::size_t whole_lines(std::size_t size) {
  return (size + cache_line - 1) / cache_line * cache_line;
}

Lie lie_along(std::span<const Axis> tile, std::size_t table) {
  bool is_contiguous = true;
  bool is_constant = true;
  std::size_t stride = 1;
  for (const Axis& axis : tile) {
    is_contiguous = is_contiguous && axis.strides[table] == stride;
    is_constant = is_constant && axis.strides[table] == 0;
    stride *= axis.size;
  }
  if (is_contiguous) return Lie::contiguous;
  return is_constant && table != LoopNest::out ? Lie::constant : Lie::scattered;
}

// Puts the table's own axes first, in its order.
void sort_by_stride(Axes& axes, std::size_t table) {
  std::ranges::sort(axes, {}, [&](const Axis& axis) {
    return std::pair(axis.strides[table] - 1, axis.variable);
  });
}

std::size_t least_stride(const Axis& axis) {
  return 1 + std::min({axis.strides[0] - 1, axis.strides[1] - 1, axis.strides[2] - 1});
}

Sizes grown_by(Sizes sizes, const Axis& axis) {
  for (std::size_t table = 0; table < sizes.size(); ++table) {
    if (axis.strides[table] != 0) sizes[table] *= static_cast<double>(axis.size);
  }
  return sizes;
}

double total(const Sizes& sizes) { return sizes[0] + sizes[1] + sizes[2]; }

}  // namespace

void LoopNest::plan_plainly(const Axes& axes, std::size_t kept) {
  for (const std::size_t table : {a, b}) {
    list_offsets(std::span(axes).first(kept), table, access[table].rows);
    list_offsets(std::span(axes).subspan(kept), table, access[table].terms);
  }
}

void LoopNest::plan(const Axes& axes) {
  double least_cost = unlimited;
  std::size_t best_table = 0;
  std::size_t best_length = 0;
  for (std::size_t table = 0; table < 3; ++table) {
    Axes& sorted = sorted_axes_[table] = axes;
    sort_by_stride(sorted, table);
    std::size_t size = 1;
    for (std::size_t k = 0; k < sorted.size() && sorted[k].strides[table] != 0; ++k) {
      size *= sorted[k].size;
      if (k > 0 && size > longest_tile) break;
      const bool can_grow = k + 1 < sorted.size() && sorted[k + 1].strides[table] != 0;
      if (size < cache_line && can_grow && size * sorted[k + 1].size <= longest_tile) continue;
      arrange(sorted, k + 1);
      const double candidate = cost();
      if (candidate >= least_cost) continue;
      least_cost = candidate;
      best_table = table;
      best_length = k + 1;
    }
  }
  arrange(sorted_axes_[best_table], best_length);
  for (Axes* group : {&terms_, &outer_terms}) std::ranges::sort(*group, {}, least_stride);
  // Rows that share their part of the larger input follow each other.
  const std::size_t larger = block_sizes_[a] > block_sizes_[b] ? a : b;
  std::ranges::sort(rows_, {}, [&](const Axis& axis) {
    return std::pair(axis.strides[larger], axis.strides[out]);
  });
  list_input(a);
  list_input(b);
  list_output();
}

void LoopNest::arrange(const Axes& axes, std::size_t tile_length) {
  const auto end = axes.begin() + static_cast<std::ptrdiff_t>(tile_length);
  tile_axes_.assign(axes.begin(), end);
  rest_.assign(end, axes.end());
  tile = joint_states(tile_axes_);
  padded_tile = whole_lines(tile);
  for (std::size_t table = 0; table < 3; ++table) access[table].lie = lie_along(tile_axes_, table);
  if (access[a].lie == Lie::constant && access[b].lie == Lie::constant) {
    access[a].lie = Lie::scattered;
  }
  choose_block();
}

// In units of the time to copy one scattered number.
double LoopNest::cost() const {
  const auto count = [](const Axes& axes) { return static_cast<double>(joint_states(axes)); };
  const double blocks = count(outer_rows) * count(outer_terms);
  const bool broadcasts = access[a].lie == Lie::constant || access[b].lie == Lie::constant;
  const double per_term = static_cast<double>(padded_tile + 6) * (broadcasts ? 0.1 : 0.17);
  double cost = blocks * count(rows_) * (count(terms_) + 2) * per_term;
  cost += count(outer_rows) * block_sizes_[out] * (access[out].lie == Lie::scattered ? 2 : 0);
  for (const std::size_t table : {a, b}) {
    double fetches = blocks;
    const auto skip_repeats = [&](const Axes& axes) {
      return std::ranges::all_of(axes, [&](const Axis& axis) {
        if (axis.strides[table] == 0) fetches /= static_cast<double>(axis.size);
        return axis.strides[table] == 0;
      });
    };
    if (skip_repeats(outer_terms)) skip_repeats(outer_rows);
    cost += fetches * block_sizes_[table] * (access[table].lie == Lie::scattered ? 1.3 : 0.3);
  }
  return cost;
}

// First come the axes that complete a cache line. Then each time the one that brings the most work
// for the room that it takes, which for a matrix product gives square blocks.
void LoopNest::choose_block() {
  Sizes& sizes = block_sizes_;
  for (std::size_t table = 0; table < 3; ++table) {
    sizes[table] = access[table].lie == Lie::constant ? 1 : static_cast<double>(padded_tile);
  }
  const auto demerit = [&](const Axis& axis) {
    const double growth =
        (total(grown_by(sizes, axis)) - total(sizes)) / static_cast<double>(axis.size - 1);
    return std::pair(least_stride(axis) < cache_line ? 0 : growth, least_stride(axis));
  };
  for (Axes* axes : {&terms_, &rows_, &outer_terms, &outer_rows}) axes->clear();
  const Sizes whole = std::accumulate(rest_.begin(), rest_.end(), sizes, grown_by);
  if (total(whole) <= largest_block) {
    sizes = whole;
    for (const Axis& axis : rest_) (axis.strides[out] == 0 ? terms_ : rows_).push_back(axis);
    return;
  }
  while (!rest_.empty()) {
    const auto next = std::ranges::min_element(rest_, {}, demerit);
    const bool is_summed = next->strides[out] == 0;
    if (total(grown_by(sizes, *next)) <= largest_block) {
      sizes = grown_by(sizes, *next);
      (is_summed ? terms_ : rows_).push_back(*next);
    } else {
      (is_summed ? outer_terms : outer_rows).push_back(*next);
    }
    rest_.erase(next);
  }
  // While only axes that a scattered input lacks are moving, its buffer stays good.
  std::ranges::sort(outer_rows, {}, [&](const Axis& axis) {
    const auto spoils = [&](std::size_t table) {
      return access[table].lie == Lie::scattered && axis.strides[table] != 0;
    };
    return std::tuple(int{spoils(a)} + int{spoils(b)}, least_stride(axis), axis.variable);
  });
}

void LoopNest::list_input(std::size_t table) {
  Access& input = access[table];
  if (input.lie == Lie::scattered) {
    list_offsets(tile_axes_, table, input.lanes);
    scratch_.clear();
    std::size_t stride = padded_tile;
    for (Axes* axes : {&terms_, &rows_}) {
      for (Axis& axis : *axes) {
        if (axis.strides[table] == 0) continue;
        scratch_.push_back(axis);
        axis.strides[table] = stride;
        stride *= axis.size;
      }
    }
    list_offsets(scratch_, table, input.tiles);
  }
  list_offsets(rows_, table, input.rows);
  list_offsets(terms_, table, input.terms);
}

void LoopNest::list_output() {
  list_offsets(rows_, out, access[out].rows);
  if (access[out].lie != Lie::scattered) return;
  constexpr std::size_t lane = 1;  // The inputs' strides are spent, so this one can number lanes.
  std::size_t stride = 1;
  for (Axis& axis : tile_axes_) axis.strides[lane] = std::exchange(stride, stride * axis.size);
  const auto summed =
      std::ranges::partition(tile_axes_, [](const Axis& axis) { return axis.strides[out] != 0; });
  const std::span<const Axis> kept(tile_axes_.begin(), summed.begin());
  list_offsets(kept, out, access[out].lanes);
  list_offsets(kept, lane, kept_lanes);
  list_offsets(summed, lane, summed_lanes);
}

}  // namespace sepset
