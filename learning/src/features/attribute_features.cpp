// Decides which weights exist and where they stand. compile() is in attribute_compiler.cpp.

#include "sepset/learning/attribute_features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

#include "features/pair_selection.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset {
namespace {

void require_countable(double count, std::string_view what) {
  constexpr double limit = 4e9;  // Indices have 32 bits.
  if (count <= limit) return;
  throw Error(fmt::format("the model would have {:.3g} {}, which need {}; the limit is {:.0e}.",
                          count, what, format_bytes(count * sizeof(float)), limit));
}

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

}  // namespace

std::string_view name_of(UnseenWeights unseen) {
  constexpr std::array names = {"none", "transitions", "all"};
  return names.at(static_cast<std::size_t>(unseen));
}

AttributeFeatures::AttributeFeatures(const Observations& observations, const Labelling& labelling,
                                     const AttributeFeatureOptions& options)
    : pattern_{labelling.num_labels, observations.states.count, observations.edges.count},
      local_(options.local) {
  labelling.check(observations.starts);
  if (labelling.num_labels > ChainWeights::max_labels) {
    throw Error(fmt::format("there are {} labels; the limit is {}.", labelling.num_labels,
                            ChainWeights::max_labels));
  }
  require_countable(static_cast<double>(pattern_.num_rows()), "rows of weights");
  require_memory(32 * static_cast<double>(pattern_.num_rows()), "the rows of weights");
  Buffer<float> uses(pattern_.num_rows(), 0);
  find_pattern(observations, labelling, options, uses);
  place_rows(uses);
}

void AttributeFeatures::find_pattern(const Observations& observations, const Labelling& labelling,
                                     const AttributeFeatureOptions& options, Buffer<float>& uses) {
  const std::size_t labels = pattern_.num_labels;
  const std::size_t rows = pattern_.num_rows();
  Census census = take_census(observations, labelling, pattern_, options.transitions);
  if (!local_) share_among_edge_rows(pattern_, census);
  const bool is_selected = needs_selection(labelling, options);
  if (is_selected) census.pairs = select_pairs(observations, labelling, pattern_, options);
  require_countable(static_cast<double>(census.pairs.size()), "weights");
  auto& starts = pattern_.starts;
  starts.assign(rows + 1, 0);
  for (const Census::Pair pair : census.pairs) ++starts[pair.row];
  hints_.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto seen_labels = static_cast<float>(std::max(starts[row], 1U));
    uses[row] = census.rows[row].uses;
    hints_[row] = curvature_hint(uses[row] / seen_labels, census.rows[row].squares / seen_labels);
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
  pattern_.labels.resize(starts.back());
  for (const Census::Pair pair : std::views::reverse(census.pairs)) {
    if (!is_full(pair.row)) pattern_.labels[--starts[pair.row]] = pair.label;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if (!is_full(row)) continue;
    starts[row] -= static_cast<std::uint32_t>(labels);
    std::iota(&pattern_.labels[starts[row]], &pattern_.labels[starts[row]] + labels, 0);
  }
}

// Rows go into bands by falling use, so that the busy ones stay in cache. The transitions come
// first, and within a band the dense rows, which keeps them aligned.
void AttributeFeatures::place_rows(const Buffer<float>& uses) {
  constexpr int num_bands = 32;
  const std::size_t labels = pattern_.num_labels;
  const std::size_t stride = padded(labels);
  const auto is_dense = [&](std::size_t row) {
    const std::size_t size = pattern_.row_size(row);
    // Otherwise the gaps would take more memory than the entries that they save.
    const bool pays =
        size > 2 && static_cast<float>(size - 1) * uses[row] >= static_cast<float>(stride);
    return (row < labels && !local_) || 2 * size > stride || pays;
  };
  const auto group = [&](std::size_t row) {
    const int magnitude = std::min(std::ilogb(std::max(uses[row], 1.0F)), num_bands - 1);
    const int band = row < labels ? 0 : num_bands - 1 - magnitude;
    return static_cast<std::size_t>(2 * band) + (is_dense(row) ? 0 : 1);
  };
  const auto width = [&](std::size_t row) {
    return is_dense(row) ? stride : pattern_.row_size(row);
  };

  std::array<std::size_t, std::size_t{2} * num_bands> next{};
  for (std::size_t row = 0; row < pattern_.num_rows(); ++row) next[group(row)] += width(row);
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

  placements_.resize(pattern_.num_rows());
  for (std::size_t row = 0; row < pattern_.num_rows(); ++row) {
    const bool dense = is_dense(row);
    std::size_t& first = next[group(row)];
    placements_[row] = {static_cast<std::uint32_t>(first),
                        dense ? 0U : static_cast<std::uint16_t>(pattern_.row_size(row)), dense};
    first += width(row);
  }
}

Buffer<double> AttributeFeatures::pack(const ChainWeights& rows) const {
  if (rows.starts.size() != pattern_.starts.size()) throw Error("the weights have other rows.");
  Buffer<double> weights(bands_.back().end, 0);
  for (std::size_t row = 0; row < placements_.size(); ++row) {
    std::size_t k = rows.starts[row];
    for_each_weight(row, [&, end = rows.starts[row + 1]](std::size_t label, std::size_t at) {
      while (k < end && rows.labels[k] < label) ++k;
      if (k < end && rows.labels[k] == label) weights[at] = rows.values[k];
    });
  }
  return weights;
}

ChainWeights AttributeFeatures::unpack(std::span<const double> weights) const {
  ChainWeights rows{pattern_.num_labels, pattern_.num_state_attributes,
                    pattern_.num_edge_attributes};
  const std::size_t labels = rows.num_labels;
  rows.starts.assign(pattern_.starts.size(), 0);
  rows.labels.reserve(2 * size());
  rows.values.reserve(2 * size());
  const auto add = [&](std::size_t label, double weight) {
    rows.labels.push_back(static_cast<std::uint16_t>(label));
    rows.values.push_back(static_cast<float>(weight));
  };
  const auto is_active = [](double weight) { return static_cast<float>(weight) != 0; };
  // A busy row that is not nearly empty is kept whole, for the tagger's vector instructions.
  const auto is_worth_filling = [&](std::span<const double> row) {
    const auto active = static_cast<std::size_t>(std::ranges::count_if(row, is_active));
    return active > 3 && 8 * active >= labels;
  };
  for (std::size_t row = 0; row < placements_.size(); ++row) {
    const Placement place = placements_[row];
    if (place.dense && is_worth_filling(weights.subspan(place.first, labels))) {
      for (std::size_t j = 0; j < labels; ++j) add(j, weights[place.first + j]);
    } else {
      for_each_weight(row, [&](std::size_t label, std::size_t at) {
        if (is_active(weights[at])) add(label, weights[at]);
      });
    }
    rows.starts[row + 1] = static_cast<std::uint32_t>(rows.values.size());
  }
  return rows;
}

}  // namespace sepset
