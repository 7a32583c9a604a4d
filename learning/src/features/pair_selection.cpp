// Counts the pairs one label at a time, so that a count for each row is all the memory it takes.

#include "features/pair_selection.hpp"

#include <algorithm>
#include <limits>

#include "features/row_counts.hpp"

namespace sepset {
namespace {

struct Position {
  std::size_t index;
  double importance;
  bool is_first;
};

void for_each_position(const Observations& observations, const Labelling& labelling, auto visit) {
  for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
    const std::size_t first = observations.starts[s];
    for (std::size_t t = first; t < observations.starts[s + 1]; ++t) {
      if (labelling.importance_of(s) > 0) visit({t, labelling.importance_of(s), t == first});
    }
  }
}

// A position that may have any label speaks for none.
std::span<const Label> likely_labels(const Labelling& labelling, std::size_t position) {
  const std::span<const Label> labels = labelling.possible(position);
  return labelling.is_known(position) || labels.size() < labelling.num_labels ? labels
                                                                              : labels.first(0);
}

// The rows of the attributes that occur often enough, with whatever label.
std::vector<std::uint32_t> frequent_rows(const Observations& observations,
                                         const Labelling& labelling, const ChainWeights& shape,
                                         double least) {
  RowCounts counts(shape.num_rows());
  for_each_position(observations, labelling, [&](const Position& at) {
    observations.states.for_each(
        at.index, [&](auto id, float) { counts.add(shape.state_row(id), at.importance); });
    if (at.is_first) return;
    observations.edges.for_each(at.index, [&](auto id, float) {
      for (Label from = 0; from < shape.num_labels; ++from) {
        counts.add(shape.edge_row(id, from), at.importance);
      }
    });
  });
  std::vector<std::uint32_t> rows;
  counts.drain(least, [&](std::uint32_t row, double /*count*/) { rows.push_back(row); });
  return rows;
}

}  // namespace

bool needs_selection(const Labelling& labelling, const AttributeFeatureOptions& options) {
  return options.min_count > 0 || options.kept != nullptr || labelling.is_partial() ||
         std::ranges::count(labelling.importance, 0) > 0;
}

Buffer<WeightPair> select_pairs(const Observations& observations, const Labelling& labelling,
                                const ChainWeights& shape, const AttributeFeatureOptions& options) {
  std::vector<std::vector<Position>> positions(shape.num_labels);
  for_each_position(observations, labelling, [&](const Position& at) {
    for (const Label label : likely_labels(labelling, at.index)) positions[label].push_back(at);
  });
  const ChainWeights* const old = options.kept;
  const auto kept = rows_by_column(
      old == nullptr ? SparseRowsView() : SparseRowsView{old->starts, old->labels, old->values},
      shape.num_labels);
  std::vector<std::uint32_t> full;
  if (options.unseen_weights == UnseenWeights::all) {
    full = frequent_rows(observations, labelling, shape, options.min_count);
    const auto total = static_cast<double>(full.size() * shape.num_labels);
    require_memory(32 * total, "a weight for every attribute and label");
  }

  RowCounts counts(shape.num_rows());
  const auto count_at = [&](const Position& at) {
    const auto see = [&](std::size_t row) { counts.add(row, at.importance); };
    observations.states.for_each(at.index, [&](auto id, float) { see(shape.state_row(id)); });
    if (at.is_first) return;
    for (const Label from : likely_labels(labelling, at.index - 1)) {
      if (options.transitions) see(ChainWeights::transition_row(from));
      observations.edges.for_each(at.index, [&](auto id, float) { see(shape.edge_row(id, from)); });
    }
  };
  Buffer<WeightPair> pairs;
  for (std::size_t label = 0; label < shape.num_labels; ++label) {
    constexpr double certain = std::numeric_limits<double>::infinity();
    for (const std::uint32_t row : kept[label]) counts.add(row, certain);
    for (const std::uint32_t row : full) counts.add(row, certain);
    std::ranges::for_each(positions[label], count_at);
    counts.drain(options.min_count, [&](std::uint32_t row, double /*count*/) {
      pairs.push_back({row, static_cast<std::uint16_t>(label)});
    });
  }
  return pairs;
}

}  // namespace sepset
