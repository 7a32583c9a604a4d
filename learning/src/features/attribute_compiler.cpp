#include <algorithm>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/learning/attribute_features.hpp"

namespace sepset {

// Lists the terms of each sequence's potentials: once to count them, and once to write them.
class AttributeFeatures::Compiler {
 public:
  Compiler(const AttributeFeatures& features, const Observations& observations,
           std::span<const Label> previous, FeatureMap& map)
      : pattern_(features.pattern_),
        placements_(features.placements_.data()),
        observations_(observations),
        previous_(previous),
        map_(map) {}

  [[nodiscard]] FeatureMap::Start count(std::size_t sequence) const {
    FeatureMap::Start size;
    walk(
        sequence,
        [&](std::size_t row, float /*value*/) {
          size.dense += placements_[row].dense;
          size.entry += placements_[row].entries;
        },
        [&] { ++size.row; });
    return size;
  }

  // Whether a row is dense is unpredictable, so each is written to both lists and kept in one.
  template <bool with_values>
  void write(std::size_t sequence) {
    const FeatureMap::Start start = map_.starts[sequence];
    const FeatureMap::Start end = map_.starts[sequence + 1];
    make_room(dense_, end.dense - start.dense + 1);
    make_room(sparse_, end.entry - start.entry + 1);
    Term* dense = dense_.data();
    Term* sparse = sparse_.data();
    const Term* row_begin = dense;
    std::uint32_t* row_size = &map_.row_sizes[start.row];
    std::uint32_t potential = 0;
    walk(
        sequence,
        [&](std::size_t row, float value) {
          const Placement place = placements_[row];
          *dense = {place.first, potential, value};
          *sparse = {static_cast<std::uint32_t>(row), potential, value};
          __builtin_prefetch(&pattern_.starts[row]);
          dense += place.dense;
          sparse += place.entries > 0 ? 1 : 0;
        },
        [&] {
          *row_size++ = static_cast<std::uint32_t>(dense - row_begin);
          row_begin = dense;
          potential += static_cast<std::uint32_t>(map_.stride);
        });

    for (std::size_t k = 0; k < end.dense - start.dense; ++k) {
      map_.dense[start.dense + k] = dense_[k].source;
      if (with_values) map_.dense_values[start.dense + k] = dense_[k].value;
    }
    std::size_t entry = start.entry;
    for (const Term& term : std::span(sparse_.data(), sparse)) {
      const Placement place = placements_[term.source];
      const std::uint16_t* const labels = &pattern_.labels[pattern_.starts[term.source]];
      for (std::uint32_t k = 0; k < place.entries; ++k, ++entry) {
        map_.entries[entry] = {term.potential + labels[k], place.first + k};
        if (with_values) map_.entry_values[entry] = term.value;
      }
    }
  }

 private:
  struct Term {
    std::uint32_t source;  // The first weight if dense, else the row.
    std::uint32_t potential;
    float value;
  };

  // Calls add(row of weights, value) for each term, and end_row() after each row of potentials.
  void walk(std::size_t sequence, auto add, auto end_row) const {
    const std::size_t first = observations_.starts[sequence];
    const std::size_t end = observations_.starts[sequence + 1];
    const std::size_t state_rows = pattern_.state_row(0);
    const auto add_transitions = [&](std::size_t t, Label from) {
      add(ChainWeights::transition_row(from), 1);
      observations_.edges.for_each(t,
                                   [&](auto id, float x) { add(pattern_.edge_row(id, from), x); });
    };
    const bool is_local = !previous_.empty();
    for (std::size_t t = first; t < end; ++t) {
      observations_.states.for_each(t, [&](auto id, float x) { add(state_rows + id, x); });
      if (is_local && t > first) add_transitions(t, previous_[t]);
      end_row();
    }
    if (is_local || map_.shared_weights > 0) return;
    for (std::size_t t = first + 1; t < end; ++t) {
      for (Label from = 0; from < pattern_.num_labels; ++from) {
        add_transitions(t, from);
        end_row();
      }
    }
  }

  const ChainWeights& pattern_;
  const Placement* placements_;
  const Observations& observations_;
  std::span<const Label> previous_;  // Empty unless the features are local.
  FeatureMap& map_;
  Buffer<Term> dense_;
  Buffer<Term> sparse_;
};

FeatureMap AttributeFeatures::compile(const Observations& observations, const ThreadPool& pool,
                                      std::span<const Label> previous) const {
  if (previous.size() != (local_ ? observations.starts.back() : 0))
    throw Error("local features, and only those, need the label before each position.");
  FeatureMap map{.stride = padded(pattern_.num_labels), .num_weights = bands_.back().end};
  if (observations.edges.count == 0 && !local_)
    map.shared_weights = pattern_.num_labels * map.stride;
  map.bands = bands_;
  map.is_weight.resize(map.num_weights / 16 + 1);
  map.curvature_hints.assign(map.num_weights, 0);
  for (std::size_t row = 0; row < placements_.size(); ++row) {
    for_each_weight(row, [&](std::size_t /*label*/, std::size_t place) {
      map.is_weight[place / 16] |= static_cast<std::uint16_t>(1U << place % 16);
      map.curvature_hints[place] = hints_[row];
    });
  }

  const std::size_t sequences = observations.num_sequences();
  map.starts.resize(sequences + 1);
  pool.for_ranges(sequences, [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    const Compiler compiler(*this, observations, previous, map);
    for (std::size_t s = begin; s < end; ++s) map.starts[s + 1] = compiler.count(s);
  });
  for (std::size_t s = 0; s < sequences; ++s) {
    map.starts[s + 1].row += map.starts[s].row;
    map.starts[s + 1].dense += map.starts[s].dense;
    map.starts[s + 1].entry += map.starts[s].entry;
  }

  const bool with_values =
      !observations.states.values.empty() || !observations.edges.values.empty();
  const FeatureMap::Start total = map.starts.back();
  require_memory(static_cast<double>(4 * total.row + 8 * total.dense + 12 * total.entry),
                 "the features");
  map.row_sizes.resize(total.row);
  map.dense.resize(total.dense);
  map.entries.resize(total.entry);
  map.dense_values.resize(with_values ? total.dense : 0);
  map.entry_values.resize(with_values ? total.entry : 0);
  pool.for_ranges(sequences, [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    Compiler compiler(*this, observations, previous, map);
    for (std::size_t s = begin; s < end; ++s) {
      with_values ? compiler.write<true>(s) : compiler.write<false>(s);
    }
  });
  return map;
}

}  // namespace sepset
