// Sightings are counted one column at a time, so that a count for each row is all the memory it
// takes.

#include "graph/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "features/row_counts.hpp"
#include "graph/label_tally.hpp"
#include "graph/tables.hpp"

namespace sepset::crf {
namespace {

// A factor whose labels select a cell, in one or more labellings.
struct Sighting {
  GraphTables::Source source;
  std::uint32_t row;
  double importance;
};

// What is known of a feature's matrix, or a bias's. Counts are by importance.
struct MatrixUse {
  double count = 0;
  double squares = 0;
  float hidden_count = 0;
  std::uint32_t factors = 0;
};

struct GroupUse {
  std::size_t first_matrix = 0;
  std::vector<bool> is_labelled;  // Whether each variable of the scope ever is.
};

class Census {
 public:
  Census(const GraphSchema& schema, const SchemaLayout& layout, const GraphExamples& examples)
      : schema_(schema), layout_(layout), examples_(examples), sightings_(layout.row_size) {
    std::size_t matrices = 0;
    std::size_t most_cells = 0;
    for (GroupId g = 0; g < schema.groups.size(); ++g) {
      groups_.push_back({matrices, std::vector<bool>(schema.groups[g].kinds.size())});
      matrices += schema.groups[g].num_features + 1;
      most_cells = std::max(most_cells, layout.groups[g].rows * (layout.groups[g].columns + 1));
    }
    matrices_.assign(matrices, {});
    RowCounts cells(most_cells);
    std::vector<Sample> samples;
    for (std::size_t graph = 0; graph < examples.num_graphs(); ++graph) {
      samples.clear();
      for (std::size_t k = 0; k < examples.num_labellings(graph); ++k) {
        if (examples.importance(graph, k) > 0)
          samples.push_back({k, examples.importance(graph, k)});
      }
      LabelTally tally(examples, graph, samples);
      for (std::size_t f = 0; f < examples.num_factors(graph); ++f) {
        const GraphExamples::Factor factor = examples.factor(graph, f);
        see_factor(graph, factor, tally.on(factor.scope), cells);
      }
    }
  }

  [[nodiscard]] std::span<const MatrixUse> matrices(GroupId group) const {
    return {&matrices_[groups_[group].first_matrix], schema_.groups[group].num_features + 1};
  }

  [[nodiscard]] bool is_latent(GroupId group) const {
    return std::ranges::count(groups_[group].is_labelled, false) > 0;
  }

  // Calls visit(row of weights, column, count) for the cells seen so often or kept, in order of
  // column.
  void for_each_seen(double least, const GraphWeights* kept, auto visit) const {
    const auto kept_rows = rows_by_column(
        kept == nullptr ? SparseRowsView()
                        : SparseRowsView{kept->starts(), kept->columns(), kept->values()},
        sightings_.size());
    RowCounts counts(layout_.num_rows);
    for (std::size_t column = 0; column < sightings_.size(); ++column) {
      for (const std::uint32_t row : kept_rows[column]) counts.add(row, least + 1);
      for (const Sighting& seen : sightings_[column]) {
        GraphTables::walk_row(layout_, examples_, seen.source, seen.row,
                              [&](std::size_t row, float /*value*/, const GroupLayout& /*group*/) {
                                counts.add(row, seen.importance);
                              });
      }
      counts.drain(least, [&](std::uint32_t row, double count) { visit(row, column, count); });
    }
  }

 private:
  void see_factor(std::size_t graph, const GraphExamples::Factor& factor,
                  std::span<const Sample> samples, RowCounts& cells) {
    const std::size_t columns = layout_.groups[factor.group].columns;
    GroupUse& group = groups_[factor.group];
    double total = 0;
    double hidden = 0;
    states_.resize(factor.scope.size());
    for (const auto [k, importance] : samples) {
      total += importance;
      const std::span<const State> labels = examples_.labels(graph, k);
      for (std::size_t i = 0; i < states_.size(); ++i) {
        states_[i] = labels[factor.scope[i]];
        if (states_[i] != hidden_state && !group.is_labelled[i]) group.is_labelled[i] = true;
      }
      if (std::ranges::find(states_, hidden_state) != states_.end()) {
        hidden += importance;
      } else {
        const GraphSchema::Cell cell = schema_.cell(factor.group, states_);
        cells.add(cell.row * (columns + 1) + cell.column, importance);
      }
    }
    cells.drain(0, [&](std::uint32_t cell, double importance) {
      const auto width = static_cast<std::uint32_t>(columns + 1);
      if (cell % width == columns) return;
      sightings_[cell % width].push_back(
          {{factor.group, factor.features}, cell / width, importance});
    });

    const auto use = [&](std::size_t matrix, float value) {
      MatrixUse& sums = matrices_[group.first_matrix + matrix];
      sums.factors += 1;
      sums.count += total;
      sums.squares += total * value * value;
      sums.hidden_count += static_cast<float>(hidden);
    };
    if (schema_.groups[factor.group].has_bias) use(0, 1);
    examples_.for_each_feature(factor.features, [&](std::size_t id, float x) { use(id + 1, x); });
  }

  const GraphSchema& schema_;
  const SchemaLayout& layout_;
  const GraphExamples& examples_;
  std::vector<std::vector<Sighting>> sightings_;  // By column.
  std::vector<GroupUse> groups_;
  Buffer<MatrixUse> matrices_;
  std::vector<State> states_;
};

// For each row of a group's matrix, the first column that the table uses.
std::vector<std::size_t> first_columns(const GraphSchema& schema, GroupId group) {
  std::vector<std::size_t> firsts(schema.num_rows(group), 0);
  if (schema.groups[group].tying != Tying::symmetric) return firsts;
  const std::size_t columns = schema.num_columns(group);
  for (std::size_t row = 0; row < firsts.size(); ++row) {
    const std::vector<State> states = schema.states_of(group, {row, columns - 1});
    firsts[row] = std::ranges::is_sorted(states) ? states[states.size() - 2] : columns;
  }
  return firsts;
}

// Decides on the rows, and gives the pattern.
class Selector {
 public:
  Selector(const Census& census, std::size_t rows, const GraphTrainingOptions& options)
      : options_(options), pattern_{.starts = Buffer<std::uint32_t>(rows + 1, 0)}, uses_(rows) {
    pattern_.hints.assign(rows, 0);  // Until add_group(), each row's count.
    census.for_each_seen(options.min_count, options.kept,
                         [&](std::uint32_t row, std::size_t column, double count) {
                           seen_.push_back({row, static_cast<std::uint16_t>(column)});
                           ++pattern_.starts[row];
                           pattern_.hints[row] += static_cast<float>(count);
                         });
    require_countable(static_cast<double>(seen_.size()), "weights");
  }

  void add_group(const GroupLayout& group, std::span<const MatrixUse> matrices,
                 std::span<const std::size_t> firsts, Buffer<float>& feature_sizes) {
    for (std::size_t m = 0, row = group.first_row; m < matrices.size(); ++m) {
      const MatrixUse& use = matrices[m];
      const auto mean_square = static_cast<float>(use.squares > 0 ? use.squares / use.count : 1);
      const float hidden_count = use.hidden_count / static_cast<float>(group.rows * group.columns);
      const bool full = is_full(use, m == 0, group);
      for (std::size_t r = 0; r < group.rows; ++r, ++row) {
        const auto seen_columns = static_cast<float>(std::max(pattern_.starts[row], 1U));
        const float count = pattern_.hints[row] / seen_columns + hidden_count;
        pattern_.hints[row] = curvature_hint(count, count * mean_square);
        uses_[row] = static_cast<float>(use.factors);
        feature_sizes.push_back(std::sqrt(mean_square));
        full_from_.push_back(full ? static_cast<std::uint16_t>(firsts[r]) : not_full);
        if (full) pattern_.starts[row] = static_cast<std::uint32_t>(group.columns - firsts[r]);
      }
    }
  }

  RowPlacement place(std::size_t stride) && {
    auto& [starts, columns, hints] = pattern_;
    const double total = std::accumulate(starts.begin(), starts.end(), 0.0);
    require_countable(total, "weights");
    require_memory(24 * total, "the weights");
    // Rows are filled from their ends, which leaves `starts` at their beginnings.
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    columns.resize(starts.back());
    for (std::size_t row = full_from_.size(); row-- > 0;) {
      if (full_from_[row] == not_full) continue;
      const std::uint32_t first = row == 0 ? 0 : starts[row - 1];
      std::iota(columns.begin() + first, columns.begin() + starts[row], full_from_[row]);
      starts[row] = first;
    }
    for (std::size_t k = seen_.size(); k-- > 0;) {
      const auto [row, column] = seen_[k];
      if (full_from_[row] == not_full) columns[--starts[row]] = column;
    }
    return {std::move(pattern_), uses_, stride};
  }

 private:
  static constexpr std::uint16_t not_full = std::numeric_limits<std::uint16_t>::max();
  struct Seen {
    std::uint32_t row;
    std::uint16_t column;
  };

  // A weight for agreeing must be able to learn from factors that disagree.
  [[nodiscard]] bool is_full(const MatrixUse& use, bool is_bias, const GroupLayout& group) const {
    if (use.count == 0) return false;
    if (is_bias && options_.unseen_weights != UnseenWeights::none) return true;
    const bool for_all = options_.unseen_weights == UnseenWeights::all || group.has_zero_column;
    return (for_all || use.hidden_count > 0) && use.count >= options_.min_count * (1 - 1e-9);
  }

  const GraphTrainingOptions& options_;
  RowPlacement::Pattern pattern_;  // Until place(), `starts` has the sizes of the rows.
  Buffer<float> uses_;
  Buffer<std::uint16_t> full_from_;  // The first column of each row that has all from there on.
  Buffer<Seen> seen_;
};

double root_mean_square_length(std::span<const MatrixUse> matrices) {
  double squares = 0;
  double count = 0;
  for (const MatrixUse& use : matrices) {
    squares += use.squares;
    count = std::max(count, use.count);
  }
  return count > 0 ? std::sqrt(squares / count) : 0;
}

}  // namespace

Selection select_weights(const GraphSchema& schema, const SchemaLayout& layout,
                         const GraphExamples& examples, const GraphTrainingOptions& options) {
  require_memory(48 * static_cast<double>(layout.num_rows), "the rows of weights");
  if (options.kept != nullptr) require_same_rows(options.kept->schema(), schema);
  const Census census(schema, layout, examples);
  Selector selector(census, layout.num_rows, options);
  Selection selection;
  selection.feature_sizes.reserve(layout.num_rows);
  for (GroupId g = 0; g < schema.groups.size(); ++g) {
    selector.add_group(layout.groups[g], census.matrices(g), first_columns(schema, g),
                       selection.feature_sizes);
    selection.latent_lengths.push_back(
        census.is_latent(g) ? root_mean_square_length(census.matrices(g)) : 0);
  }
  selection.placement = std::move(selector).place(layout.stride);
  return selection;
}

}  // namespace sepset::crf
