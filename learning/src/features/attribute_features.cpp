// Decides which weights exist. compile() is in attribute_compiler.cpp.

#include "sepset/learning/attribute_features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <ranges>

#include "features/pair_selection.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset {
namespace {

// The features that training shows, and how much each row is used.
struct Census {
  struct Row {
    std::uint64_t labels = 0;  // A bit for each label of the current window.
    float uses = 0;
    float squares = 0;
  };
  using Pair = WeightPair;

  Buffer<Row> rows;
  Buffer<Pair> pairs;  // Each row's are in order of label.
};

// Takes the labels 64 at a time, so that a row's set of them is one word.
Census take_census(const Observations& observations, const Labelling& labelling,
                   const ChainWeights& shape, bool transitions) {
  Census census{Buffer<Census::Row>(shape.num_rows())};
  census.pairs.reserve(shape.state_row(shape.num_state_attributes) * 3 / 2);
  for (Label window = 0; window < shape.num_labels; window += 64) {
    for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
      const auto importance = static_cast<float>(labelling.importance_of(s));
      for (std::size_t t = observations.starts[s]; t < observations.starts[s + 1]; ++t) {
        const Label bit = labelling.labels[t] - window;
        if (bit >= 64) continue;
        const auto see = [=, rows = census.rows.data()](std::size_t row, float value) {
          rows[row].labels |= std::uint64_t{1} << bit;
          rows[row].uses += 1;
          rows[row].squares += importance * value * value;
        };
        observations.states.for_each(t, [&](auto id, float x) { see(shape.state_row(id), x); });
        if (t == observations.starts[s]) continue;
        const Label from = labelling.labels[t - 1];
        if (transitions) see(ChainWeights::transition_row(from), 1);
        observations.edges.for_each(t, [&](auto id, float x) { see(shape.edge_row(id, from), x); });
      }
    }
    for (std::uint32_t row = 0; row < census.rows.size(); ++row) {
      for (std::uint64_t& bits = census.rows[row].labels; bits != 0; bits &= bits - 1) {
        census.pairs.push_back({row, static_cast<std::uint16_t>(window + std::countr_zero(bits))});
      }
    }
  }
  return census;
}

// An edge attribute brings all its rows into play, whatever the previous label.
void share_among_edge_rows(const ChainWeights& shape, Census& census) {
  for (std::size_t attribute = 0; attribute < shape.num_edge_attributes; ++attribute) {
    const std::span rows(&census.rows[shape.edge_row(attribute, 0)], shape.num_labels);
    Census::Row total;
    for (const Census::Row& row : rows)
      total = {0, total.uses + row.uses, total.squares + row.squares};
    std::ranges::fill(rows, total);
  }
}

RowPlacement::Pattern find_pattern(const Observations& observations, const Labelling& labelling,
                                   const ChainWeights& shape,
                                   const AttributeFeatureOptions& options, Buffer<float>& uses) {
  const std::size_t labels = shape.num_labels;
  const std::size_t rows = shape.num_rows();
  Census census = take_census(observations, labelling, shape, options.transitions);
  if (!options.local) share_among_edge_rows(shape, census);
  const bool is_selected = needs_selection(labelling, options);
  if (is_selected) census.pairs = select_pairs(observations, labelling, shape, options);
  require_countable(static_cast<double>(census.pairs.size()), "weights");
  RowPlacement::Pattern pattern;
  auto& starts = pattern.starts;
  starts.assign(rows + 1, 0);
  for (const Census::Pair pair : census.pairs) ++starts[pair.row];
  pattern.hints.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto seen_labels = static_cast<float>(std::max(starts[row], 1U));
    uses[row] = census.rows[row].uses;
    pattern.hints[row] =
        curvature_hint(uses[row] / seen_labels, census.rows[row].squares / seen_labels);
  }

  const auto is_full = [&](std::size_t row) {
    if (row < labels) return options.transitions && options.unseen_weights != UnseenWeights::none;
    return options.unseen_weights == UnseenWeights::all && uses[row] > 0 && !is_selected;
  };
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (is_full(row)) starts[row] = static_cast<std::uint32_t>(labels);
    total += starts[row];
  }
  require_countable(total, "weights");
  require_memory(24 * total, fmt::format("a model of {:.3g} weights", total));

  // Rows are filled from their ends, which leaves `starts` at their beginnings.
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  pattern.columns.resize(starts.back());
  for (const Census::Pair pair : std::views::reverse(census.pairs)) {
    if (!is_full(pair.row)) pattern.columns[--starts[pair.row]] = pair.label;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if (!is_full(row)) continue;
    starts[row] -= static_cast<std::uint32_t>(labels);
    std::iota(&pattern.columns[starts[row]], &pattern.columns[starts[row]] + labels, 0);
  }
  return pattern;
}

}  // namespace

std::string_view name_of(UnseenWeights unseen) {
  constexpr std::array names = {"none", "transitions", "all"};
  return names.at(static_cast<std::size_t>(unseen));
}

AttributeFeatures::AttributeFeatures(const Observations& observations, const Labelling& labelling,
                                     const AttributeFeatureOptions& options)
    : shape_{labelling.num_labels, observations.states.count, observations.edges.count},
      local_(options.local) {
  labelling.check(observations.starts);
  if (labelling.num_labels > ChainWeights::max_labels) {
    throw Error(fmt::format("there are {} labels; the limit is {}.", labelling.num_labels,
                            ChainWeights::max_labels));
  }
  require_countable(static_cast<double>(shape_.num_rows()), "rows of weights");
  require_memory(32 * static_cast<double>(shape_.num_rows()), "the rows of weights");
  Buffer<float> uses(shape_.num_rows(), 0);
  auto pattern = find_pattern(observations, labelling, shape_, options, uses);
  placement_ = {std::move(pattern), uses, padded(shape_.num_labels), {shape_.num_labels, !local_}};
}

Buffer<double> AttributeFeatures::pack(const ChainWeights& rows) const {
  return placement_.pack({rows.starts, rows.labels, rows.values});
}

ChainWeights AttributeFeatures::unpack(std::span<const double> weights) const {
  auto rows = placement_.unpack(weights, [&](std::size_t /*row*/) { return shape_.num_labels; });
  ChainWeights unpacked = shape_;
  unpacked.starts = std::move(rows.starts);
  unpacked.labels = std::move(rows.columns);
  unpacked.values = std::move(rows.values);
  return unpacked;
}

}  // namespace sepset
