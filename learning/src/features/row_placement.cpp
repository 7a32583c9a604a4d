#include "sepset/learning/row_placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset {

void require_countable(double count, std::string_view what) {
  constexpr double limit = 4e9;
  if (count <= limit) return;
  throw Error(fmt::format("the model would have {:.3g} {}, which need {}; the limit is {:.0e}.",
                          count, what, format_bytes(count * sizeof(float)), limit));
}

// Within a band the dense rows come first, which keeps them aligned.
RowPlacement::RowPlacement(Pattern pattern, std::span<const float> uses, std::size_t stride,
                           Leading leading)
    : pattern_(std::move(pattern)), stride_(stride), places_(uses.size()) {
  constexpr int num_bands = 32;
  const auto row_size = [&](std::size_t row) -> std::size_t {
    return pattern_.starts[row + 1] - pattern_.starts[row];
  };
  const auto is_dense = [&](std::size_t row) {
    const std::size_t size = row_size(row);
    // Otherwise the gaps would take more memory than the entries that they save.
    const bool pays =
        size > 2 && static_cast<float>(size - 1) * uses[row] >= static_cast<float>(stride);
    return (row < leading.rows && leading.are_dense) || 2 * size > stride || pays;
  };
  const auto group = [&](std::size_t row) {
    const int magnitude = std::min(std::ilogb(std::max(uses[row], 1.0F)), num_bands - 1);
    const int band = row < leading.rows ? 0 : num_bands - 1 - magnitude;
    return static_cast<std::size_t>(2 * band) + (is_dense(row) ? 0 : 1);
  };
  const auto width = [&](std::size_t row) { return is_dense(row) ? stride : row_size(row); };

  std::array<std::size_t, std::size_t{2} * num_bands> next{};
  for (std::size_t row = 0; row < places_.size(); ++row) next[group(row)] += width(row);
  std::size_t end = 0;
  for (std::size_t g = 0; g < next.size(); g += 2) {
    const std::size_t size = padded(next[g] + next[g + 1]);
    next[g + 1] = end + next[g];
    next[g] = end;
    end += size;
    if (size > 0) bands_.push_back({end, std::ldexp(1.5, num_bands - 1 - static_cast<int>(g / 2))});
  }
  if (end == 0) bands_.push_back({padded(1), 1});  // The optimisers need a vector.
  require_countable(static_cast<double>(end), "weights");

  for (std::size_t row = 0; row < places_.size(); ++row) {
    const bool dense = is_dense(row);
    std::size_t& first = next[group(row)];
    places_[row] = {static_cast<std::uint32_t>(first),
                    dense ? 0U : static_cast<std::uint16_t>(row_size(row)), dense};
    first += width(row);
  }
}

FeatureMap RowPlacement::empty_map() const {
  FeatureMap map{.stride = stride_, .num_weights = vector_size()};
  map.bands = bands_;
  map.is_weight.resize(map.num_weights / 16 + 1);
  map.curvature_hints.assign(map.num_weights, 0);
  for (std::size_t row = 0; row < places_.size(); ++row) {
    for_each_weight(row, [&](std::size_t /*column*/, std::size_t place) {
      map.is_weight[place / 16] |= static_cast<std::uint16_t>(1U << place % 16);
      map.curvature_hints[place] = pattern_.hints[row];
    });
  }
  return map;
}

Buffer<double> RowPlacement::pack(SparseRowsView rows) const {
  if (rows.starts.size() != pattern_.starts.size()) throw Error("the weights have other rows.");
  Buffer<double> weights(vector_size(), 0);
  for (std::size_t row = 0; row < places_.size(); ++row) {
    std::size_t k = rows.starts[row];
    for_each_weight(row, [&, end = rows.starts[row + 1]](std::size_t column, std::size_t at) {
      while (k < end && rows.columns[k] < column) ++k;
      if (k < end && rows.columns[k] == column) weights[at] = rows.values[k];
    });
  }
  return weights;
}

RowPlacement::Rows RowPlacement::unpack(
    std::span<const double> weights, const std::function<std::size_t(std::size_t)>& width) const {
  if (weights.size() != vector_size()) {
    throw Error(fmt::format("there are {} weights, but the problem has {}.", weights.size(),
                            vector_size()));
  }
  Rows rows;
  rows.starts.assign(pattern_.starts.size(), 0);
  rows.columns.reserve(2 * size());
  rows.values.reserve(2 * size());
  const auto add = [&](std::size_t column, double weight) {
    rows.columns.push_back(static_cast<std::uint16_t>(column));
    rows.values.push_back(static_cast<float>(weight));
  };
  const auto is_active = [](double weight) { return static_cast<float>(weight) != 0; };
  // A busy row that is not nearly empty is kept whole, for RowScorer's vector instructions.
  const auto is_worth_filling = [&](std::span<const double> row) {
    const auto active = static_cast<std::size_t>(std::ranges::count_if(row, is_active));
    return active > 3 && 8 * active >= row.size();
  };
  for (std::size_t row = 0; row < places_.size(); ++row) {
    const auto whole = weights.subspan(places_[row].first, places_[row].dense ? width(row) : 0);
    if (is_worth_filling(whole)) {
      for (std::size_t j = 0; j < whole.size(); ++j) add(j, whole[j]);
    } else {
      for_each_weight(row, [&](std::size_t column, std::size_t at) {
        if (is_active(weights[at])) add(column, weights[at]);
      });
    }
    rows.starts[row + 1] = static_cast<std::uint32_t>(rows.values.size());
  }
  return rows;
}

}  // namespace sepset
