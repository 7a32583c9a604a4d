#pragma once

#include <string>
#include <vector>

#include "graph/schema_layout.hpp"
#include "sepset/learning/graph/examples.hpp"

namespace sepset::crf {

// How one graph's factors make up its potentials. First comes a row for each variable, which sums
// the factors on it alone. Then comes a matrix for each joint factor, as those on several variables
// are called here; factors of one group that have equal features share one.
struct GraphTables {
  struct Source {
    GroupId group;
    GraphExamples::Features features;
  };

  GraphTables() = default;
  // The graph must have been checked.
  GraphTables(const SchemaLayout& layout, const GraphExamples& examples, std::size_t graph);

  // Calls add(row of weights, value, its group) for each term of the potentials, and end_row()
  // after each row of them.
  void walk(const SchemaLayout& layout, const GraphExamples& examples, auto add,
            auto end_row) const {
    for (std::size_t v = 0; v + 1 < unary_starts.size(); ++v) {
      for (std::size_t k = unary_starts[v]; k < unary_starts[v + 1]; ++k) {
        walk_row(layout, examples, unaries[k], 0, add);
      }
      end_row();
    }
    for (const Source& matrix : matrices) {
      for (std::size_t row = 0; row < layout.groups[matrix.group].rows; ++row) {
        walk_row(layout, examples, matrix, row, add);
        end_row();
      }
    }
  }

  static void walk_row(const SchemaLayout& layout, const GraphExamples& examples, Source source,
                       std::size_t row, auto add) {
    const GroupLayout& group = layout.groups[source.group];
    if (group.has_bias) add(group.first_row + row, 1.0F, group);
    examples.for_each_feature(source.features, [&](std::uint32_t id, float value) {
      add(group.feature_row(id) + row, value, group);
    });
  }

  std::vector<std::uint32_t> unary_starts;  // In `unaries`, of each variable, and the total.
  std::vector<Source> unaries;
  std::vector<Source> matrices;
  std::vector<std::uint32_t> matrix_of;  // Each joint factor's.
  std::size_t num_terms = 0;             // Or a few more.
  // Equal for graphs that differ only in the features and the factors on single variables.
  std::u32string signature;
};

}  // namespace sepset::crf
