#include "graph/schema_layout.hpp"

#include <algorithm>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/learning/row_placement.hpp"

namespace sepset::crf {
namespace {

std::vector<std::uint32_t> tied_sources(const GraphSchema& schema, GroupId group,
                                        const GroupLayout& layout, std::size_t stride) {
  std::vector<std::uint32_t> sources(layout.table_rows * stride);
  std::vector<State> states(schema.groups[group].kinds.size(), 0);
  for (std::size_t row = 0; row < layout.table_rows; ++row) {
    for (states.back() = 0; states.back() < layout.table_columns; ++states.back()) {
      const GraphSchema::Cell cell = schema.cell(group, states);
      sources[row * stride + states.back()] =
          static_cast<std::uint32_t>(cell.row * stride + cell.column);
    }
    for (std::size_t k = states.size() - 1; k-- > 0;) {
      if (++states[k] < layout.table_columns) break;
      states[k] = 0;
    }
  }
  return sources;
}

}  // namespace

std::vector<std::size_t> first_rows(const GraphSchema& schema) {
  std::vector<std::size_t> firsts = {0};
  for (GroupId g = 0; g < schema.groups.size(); ++g) {
    firsts.push_back(firsts.back() + (schema.groups[g].num_features + 1) * schema.num_rows(g));
    require_countable(static_cast<double>(firsts.back()), "rows of weights");
  }
  return firsts;
}

void require_same_rows(const GraphSchema& one, const GraphSchema& other) {
  const auto is_alike = [](const FactorGroup& a, const FactorGroup& b) {
    return a.kinds == b.kinds && a.num_features == b.num_features && a.tying == b.tying;
  };
  if (one.num_states == other.num_states && std::ranges::equal(one.groups, other.groups, is_alike))
    return;
  throw Error("the weights have other kinds, groups or numbers of features than the schema.");
}

SchemaLayout::SchemaLayout(const GraphSchema& schema) {
  const std::vector<std::size_t> firsts = first_rows(schema);
  num_rows = firsts.back();
  for (const std::size_t states : schema.num_states) row_size = std::max(row_size, states);
  for (GroupId g = 0; g < schema.groups.size(); ++g) {
    const FactorGroup& group = schema.groups[g];
    GroupLayout& layout = groups.emplace_back(GroupLayout{
        .first_row = firsts[g],
        .rows = schema.num_rows(g),
        .columns = schema.num_columns(g),
        .table_rows = 1,
        .table_columns = schema.num_states[group.kinds.back()],
        .has_bias = group.has_bias,
        .has_zero_column = group.tying == Tying::diagonal || group.tying == Tying::potts});
    for (std::size_t k = 0; k + 1 < group.kinds.size(); ++k) {
      layout.table_rows *= schema.num_states[group.kinds[k]];
    }
    row_size = std::max(row_size, layout.columns + (layout.has_zero_column ? 1 : 0));
  }
  stride = padded(row_size);

  for (GroupId g = 0; g < groups.size(); ++g) {
    const FactorGroup& group = schema.groups[g];
    GroupLayout& layout = groups[g];
    require_countable(static_cast<double>(layout.table_rows * stride),
                      "scores for a factor of group " + in_quotes(group.name));
    if (group.tying != Tying::none) layout.sources = tied_sources(schema, g, layout, stride);
    for (const std::size_t entry : group.forbidden_entries) {
      layout.forbidden.push_back(static_cast<std::uint32_t>(entry / layout.table_columns * stride +
                                                            entry % layout.table_columns));
    }
  }
}

}  // namespace sepset::crf
