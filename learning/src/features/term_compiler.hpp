#pragma once

#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/learning/row_placement.hpp"

namespace sepset {

// Lists the terms of each example's potentials: once to count them, and once to write them.
//
// walk(example, add, end_row) must call add(row of weights, value) for each term, and end_row()
// after each row of potentials.
template <class Walk>
class TermCompiler {
 public:
  TermCompiler(const RowPlacement& placement, const Walk& walk, FeatureMap& map)
      : pattern_(placement.pattern()), places_(placement.places().data()), walk_(walk), map_(map) {}

  [[nodiscard]] FeatureMap::Start count(std::size_t example) const {
    FeatureMap::Start size;
    walk_(
        example,
        [&](std::size_t row, float /*value*/) {
          size.dense += places_[row].dense;
          size.entry += places_[row].entries;
        },
        [&] { ++size.row; });
    return size;
  }

  // Whether a row is dense is unpredictable, so each is written to both lists and kept in one.
  template <bool with_values>
  void write(std::size_t example) {
    const FeatureMap::Start start = map_.starts[example];
    const FeatureMap::Start end = map_.starts[example + 1];
    make_room(dense_, end.dense - start.dense + 1);
    make_room(sparse_, end.entry - start.entry + 1);
    Term* dense = dense_.data();
    Term* sparse = sparse_.data();
    const Term* row_begin = dense;
    std::uint32_t* row_size = map_.row_sizes.data() + start.row;
    std::uint32_t potential = 0;
    walk_(
        example,
        [&](std::size_t row, float value) {
          const RowPlacement::Place place = places_[row];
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
      const RowPlacement::Place place = places_[term.source];
      const std::uint16_t* const columns = &pattern_.columns[pattern_.starts[term.source]];
      for (std::uint32_t k = 0; k < place.entries; ++k, ++entry) {
        map_.entries[entry] = {term.potential + columns[k], place.first + k};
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

  const RowPlacement::Pattern& pattern_;
  const RowPlacement::Place* places_;
  const Walk& walk_;
  FeatureMap& map_;
  Buffer<Term> dense_;
  Buffer<Term> sparse_;
};

// Unless `with_values`, every value must be 1.
template <class Walk>
FeatureMap compile_terms(const RowPlacement& placement, std::size_t examples, bool with_values,
                         const ThreadPool& pool, const Walk& walk) {
  FeatureMap map = placement.empty_map();
  map.starts.resize(examples + 1);
  pool.for_ranges(examples, [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    const TermCompiler compiler(placement, walk, map);
    for (std::size_t e = begin; e < end; ++e) map.starts[e + 1] = compiler.count(e);
  });
  for (std::size_t e = 0; e < examples; ++e) {
    map.starts[e + 1].row += map.starts[e].row;
    map.starts[e + 1].dense += map.starts[e].dense;
    map.starts[e + 1].entry += map.starts[e].entry;
  }

  const FeatureMap::Start total = map.starts.back();
  require_memory(static_cast<double>(4 * total.row + 8 * total.dense + 12 * total.entry),
                 "the features");
  map.row_sizes.resize(total.row);
  map.dense.resize(total.dense);
  map.entries.resize(total.entry);
  map.dense_values.resize(with_values ? total.dense : 0);
  map.entry_values.resize(with_values ? total.entry : 0);
  pool.for_ranges(examples, [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    TermCompiler compiler(placement, walk, map);
    for (std::size_t e = begin; e < end; ++e) {
      with_values ? compiler.template write<true>(e) : compiler.template write<false>(e);
    }
  });
  return map;
}

}  // namespace sepset
