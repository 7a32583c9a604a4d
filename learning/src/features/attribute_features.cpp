// Decides which weights exist and where they stand. compile() is in attribute_compiler.cpp.

#include "sepset/learning/attribute_features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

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

// A feature that training shows: a row of weights with a label.
struct SeenPair {
  std::uint32_t row;
  Label label;
  float count;
  float squares;
};

struct Position {
  std::size_t index;
  bool starts_sequence;
};

std::vector<std::vector<Position>> positions_by_label(const Observations& observations,
                                                      const Labelling& labelling) {
  std::vector<std::vector<Position>> positions(labelling.num_labels);
  for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
    for (std::size_t t = observations.starts[s]; t < observations.starts[s + 1]; ++t) {
      positions[labelling.labels[t]].push_back({t, t == observations.starts[s]});
    }
  }
  return positions;
}

// In order of label. Going label by label, a row needs to remember only its latest pair.
Buffer<SeenPair> seen_pairs(const Observations& observations, const Labelling& labelling,
                            const ChainWeights& shape, bool transitions) {
  Buffer<SeenPair> pairs;
  pairs.reserve(shape.state_row(shape.num_state_attributes) * 3 / 2);
  Buffer<std::uint32_t> latest(shape.num_rows(), 0);  // 1 + its index in `pairs`.
  Label label = 0;
  for (const auto& positions : positions_by_label(observations, labelling)) {
    const std::size_t earlier = pairs.size();
    const auto see = [&](std::size_t row, float value) {
      if (latest[row] <= earlier) {
        pairs.push_back({static_cast<std::uint32_t>(row), label, 0, 0});
        latest[row] = static_cast<std::uint32_t>(pairs.size());
      }
      pairs[latest[row] - 1].count += 1;
      pairs[latest[row] - 1].squares += value * value;
    };
    for (const auto [t, starts_sequence] : positions) {
      observations.states.for_each(t, [&](auto id, float x) { see(shape.state_row(id), x); });
      if (starts_sequence) continue;
      const Label from = labelling.labels[t - 1];
      if (transitions) see(ChainWeights::transition_row(from), 1);
      observations.edges.for_each(t, [&](auto id, float x) { see(shape.edge_row(id, from), x); });
    }
    require_countable(static_cast<double>(pairs.size()), "weights");
    ++label;
  }
  return pairs;
}

// An edge attribute brings all its rows into play, whatever the previous label.
void share_among_edge_rows(const ChainWeights& shape, Buffer<float>& totals) {
  for (std::size_t attribute = 0; attribute < shape.num_edge_attributes; ++attribute) {
    const std::span rows(&totals[shape.edge_row(attribute, 0)], shape.num_labels);
    std::ranges::fill(rows, std::reduce(rows.begin(), rows.end()));
  }
}

}  // namespace

std::string_view name_of(UnseenWeights unseen) {
  constexpr std::array names = {"none", "transitions", "all"};
  return names.at(static_cast<std::size_t>(unseen));
}

AttributeFeatures::AttributeFeatures(const Observations& observations, const Labelling& labelling,
                                     const AttributeFeatureOptions& options)
    : pattern_{labelling.num_labels, observations.states.count, observations.edges.count} {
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
  const auto pairs = seen_pairs(observations, labelling, pattern_, options.transitions);
  auto& starts = pattern_.starts;
  starts.assign(rows + 1, 0);
  Buffer<float> squares(rows, 0);
  for (const SeenPair& pair : pairs) {
    ++starts[pair.row];
    uses[pair.row] += pair.count;
    squares[pair.row] += pair.squares;
  }
  share_among_edge_rows(pattern_, uses);
  share_among_edge_rows(pattern_, squares);

  const auto is_full = [&](std::size_t row) {
    if (row < labels) return options.transitions && options.unseen_weights != UnseenWeights::none;
    return options.unseen_weights == UnseenWeights::all && uses[row] > 0;
  };
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (is_full(row)) starts[row] = static_cast<std::uint32_t>(labels);
    total += starts[row];
  }
  require_countable(total, "weights");
  require_memory(24 * total, fmt::format("a model of {:.3g} weights", total));

  // An unseen pair counts as seen once, which gives it its attribute's scale.
  const auto hint_for_one = [&](std::size_t row) {
    return curvature_hint(1, squares[row] / std::max(uses[row], 1.0F));
  };
  // Rows are filled from their ends, which leaves `starts` at their beginnings.
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  pattern_.labels.resize(starts.back());
  pattern_.values.resize(starts.back());
  for (std::size_t row = 0; row < rows; ++row) {
    if (!is_full(row)) continue;
    starts[row] -= static_cast<std::uint32_t>(labels);
    std::iota(&pattern_.labels[starts[row]], &pattern_.labels[starts[row]] + labels, 0);
    std::fill_n(&pattern_.values[starts[row]], labels, hint_for_one(row));
  }
  for (auto pair = pairs.rbegin(); pair != pairs.rend(); ++pair) {
    const std::size_t k =
        is_full(pair->row) ? starts[pair->row] + pair->label : --starts[pair->row];
    pattern_.labels[k] = static_cast<std::uint16_t>(pair->label);
    pattern_.values[k] =
        std::max(curvature_hint(pair->count, pair->squares), hint_for_one(pair->row));
  }
}

// Rows go into bands by falling use, so that the busy ones stay in cache. The transitions come
// first, and within a band the dense rows, which keeps them aligned.
void AttributeFeatures::place_rows(const Buffer<float>& uses) {
  constexpr int num_bands = 32;
  const std::size_t labels = pattern_.num_labels;
  const std::size_t stride = padded(labels);
  static const float K1 = getenv("K1") ? atof(getenv("K1")) : 1;
  static const size_t K2 = getenv("K2") ? atoi(getenv("K2")) : 2;
  const auto is_dense = [&](std::size_t row) {
    const std::size_t size = pattern_.row_size(row);
    // Otherwise the gaps would take more memory than the entries that they save.
    const bool pays =
        size > K2 && static_cast<float>(size - 1) * uses[row] >= K1 * static_cast<float>(stride);
    return row < labels || 2 * size > stride || pays;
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

ChainWeights AttributeFeatures::unpack(std::span<const double> weights) const {
  ChainWeights rows{pattern_.num_labels, pattern_.num_state_attributes,
                    pattern_.num_edge_attributes};
  rows.starts.assign(pattern_.starts.size(), 0);
  rows.labels.reserve(size());
  rows.values.reserve(size());
  for_each_weight([&](std::size_t row, std::size_t k, std::size_t place) {
    const auto weight = static_cast<float>(weights[place]);
    if (weight == 0) return;
    ++rows.starts[row + 1];
    rows.labels.push_back(pattern_.labels[k]);
    rows.values.push_back(weight);
  });
  std::inclusive_scan(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
  return rows;
}

}  // namespace sepset
