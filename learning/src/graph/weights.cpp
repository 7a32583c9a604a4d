#include "sepset/learning/graph/weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "graph/schema_layout.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {

GraphWeights::GraphWeights(GraphSchema schema, ListView<Weight> weights)
    : schema_(std::move(schema)) {
  schema_.check();
  first_rows_ = crf::first_rows(schema_);
  require_memory(4 * static_cast<double>(first_rows_.back()), "the rows of weights");
  std::map<std::pair<std::size_t, std::size_t>, float> ordered;
  for (const Weight& weight : weights) {
    const GraphSchema::Cell cell = locate(weight.group, weight.feature, weight.states);
    const FactorGroup& group = schema_.groups[weight.group];
    if (cell.column == schema_.num_columns(weight.group) ||
        (weight.feature == bias && !group.has_bias)) {
      throw Error(fmt::format("group {} has no such weight for the states {}.",
                              in_quotes(group.name), fmt::join(weight.states, " ")));
    }
    ordered[{cell.row, cell.column}] = weight.value;
  }
  starts_.assign(first_rows_.back() + 1, 0);
  for (const auto& [cell, value] : ordered) {
    ++starts_[cell.first + 1];
    columns_.push_back(static_cast<std::uint16_t>(cell.second));
    values_.push_back(value);
  }
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  check_rows();
}

GraphWeights::GraphWeights(GraphSchema schema, Buffer<std::uint32_t> starts,
                           Buffer<std::uint16_t> columns, Buffer<float> values)
    : schema_(std::move(schema)),
      starts_(std::move(starts)),
      columns_(std::move(columns)),
      values_(std::move(values)) {
  schema_.check();
  first_rows_ = crf::first_rows(schema_);
  check_rows();
}

void GraphWeights::check_rows() const {
  if (starts_.size() != first_rows_.back() + 1 || starts_[0] != 0 ||
      starts_.back() != values_.size() || columns_.size() != values_.size() ||
      !std::ranges::is_sorted(starts_)) {
    throw Error("the rows of weights do not fit the groups.");
  }
  for (GroupId g = 0; g < schema_.groups.size(); ++g) {
    const std::size_t width = schema_.num_columns(g);
    for (std::size_t row = first_rows_[g]; row < first_rows_[g + 1]; ++row) {
      for (std::size_t k = starts_[row]; k < starts_[row + 1]; ++k) {
        const std::size_t next = k + 1 < starts_[row + 1] ? columns_[k + 1] : width;
        if (columns_[k] < next && std::isfinite(values_[k])) continue;
        throw Error(fmt::format("a weight of group {} is misplaced or not finite.",
                                in_quotes(schema_.groups[g].name)));
      }
    }
  }
}

GraphSchema::Cell GraphWeights::locate(GroupId group, std::uint32_t feature,
                                       std::span<const State> states) const {
  if (group >= schema_.groups.size()) {
    throw Error(
        fmt::format("there is no group {}, as there are {}.", group, schema_.groups.size()));
  }
  const FactorGroup& factors = schema_.groups[group];
  if (feature != bias && feature >= factors.num_features) {
    throw Error(fmt::format("group {} has no feature {}, as it has {}.", in_quotes(factors.name),
                            feature, factors.num_features));
  }
  const auto has_state = [&](KindId kind, State state) { return state < schema_.num_states[kind]; };
  if (!std::ranges::equal(factors.kinds, states, has_state)) {
    throw Error(fmt::format("group {} has no entry for the states {}.", in_quotes(factors.name),
                            fmt::join(states, " ")));
  }
  const GraphSchema::Cell cell = schema_.cell(group, states);
  const std::size_t matrix = feature == bias ? 0 : std::size_t{feature} + 1;
  return {first_rows_[group] + matrix * schema_.num_rows(group) + cell.row, cell.column};
}

float GraphWeights::weight(GroupId group, std::uint32_t feature, ListView<State> states) const {
  const auto [row, column] = locate(group, feature, states);
  const auto end = columns_.begin() + starts_[row + 1];
  const auto found = std::lower_bound(columns_.begin() + starts_[row], end, column);
  return found != end && *found == column ? values_[found - columns_.begin()] : 0;
}

void GraphWeights::for_each(const std::function<void(const Weight&)>& visit) const {
  for (GroupId g = 0; g < schema_.groups.size(); ++g) {
    const std::size_t rows = schema_.num_rows(g);
    const std::uint32_t* start = &starts_[first_rows_[g]];
    for (std::size_t matrix = 0; matrix <= schema_.groups[g].num_features; ++matrix) {
      const std::uint32_t feature = matrix == 0 ? bias : static_cast<std::uint32_t>(matrix - 1);
      for (std::size_t row = 0; row < rows; ++row, ++start) {
        for (std::size_t k = start[0]; k < start[1]; ++k) {
          if (values_[k] != 0)
            visit({g, feature, schema_.states_of(g, {row, columns_[k]}), values_[k]});
        }
      }
    }
  }
}

std::size_t GraphWeights::num_active() const {
  return values_.size() - static_cast<std::size_t>(std::ranges::count(values_, 0.0F));
}

}  // namespace sepset
