#pragma once

#include <cstdint>
#include <span>

#include "sepset/learning/row_placement.hpp"

namespace sepset {

// Sums sparse rows of weights into rows of scores, reusing its memory.
class RowScorer {
 public:
  // The weights must outlive it.
  RowScorer(SparseRowsView weights, std::size_t stride)
      : weights_(weights), full_rows_{.stride = stride} {}

  // scores += value * that row of weights
  void add(std::size_t row, float value, float* scores) const {
    add({weights_.starts[row], weights_.starts[row + 1], value, 0}, scores);
  }

  // Writes `scores`, with junk in the padding. walk(add, end_row) must call add(row of weights,
  // value, the columns that it could have) at most `most_terms` times, and end_row() after the
  // terms of each row of scores.
  //
  // Rows with a weight in every column go to the vector kernel, which reads on into the next row.
  // The first pass prefetches for the others, and none branches on a row's kind.
  void score(std::size_t most_terms, std::span<float> scores, auto walk) {
    const SparseRowsView weights = weights_;
    const std::size_t stride = full_rows_.stride;
    make_room(full_rows_.row_sizes, scores.size() / stride);
    make_room(full_rows_.dense, most_terms + 1);
    make_room(full_rows_.dense_values, most_terms + 1);
    make_room(other_rows_, most_terms + 1);
    std::uint32_t* const full = full_rows_.dense.data();
    float* const full_values = full_rows_.dense_values.data();
    Term* other = other_rows_.data();
    std::size_t num_full = 0;
    std::size_t before = 0;
    std::size_t rows = 0;
    walk(
        [&](std::size_t row, float value, std::size_t width) {
          const Term term =
              *other = {weights.starts[row], weights.starts[row + 1], value, rows * stride};
          __builtin_prefetch(weights.values.data() + term.begin);
          __builtin_prefetch(weights.columns.data() + term.begin);
          full[num_full] = term.begin;
          full_values[num_full] = value;
          const auto is_full =
              static_cast<std::size_t>(term.end - term.begin == width) &
              static_cast<std::size_t>(term.begin + stride <= weights.values.size());
          num_full += is_full;
          other += 1 - is_full;
        },
        [&] {
          full_rows_.row_sizes[rows++] = static_cast<std::uint32_t>(num_full - before);
          before = num_full;
        });
    full_rows_.starts = {{}, {rows, num_full, 0}};
    full_rows_.apply(0, weights.values.data(), 0.0F, scores.data());
    for (const Term& term : std::span(other_rows_.data(), other)) add(term, scores.data());
  }

 private:
  struct Term {
    std::uint32_t begin;
    std::uint32_t end;
    float value;
    std::size_t scores;  // Where its row of them begins.
  };

  void add(const Term& term, float* scores) const {
    for (std::size_t k = term.begin; k < term.end; ++k) {
      scores[term.scores + weights_.columns[k]] += term.value * weights_.values[k];
    }
  }

  SparseRowsView weights_;
  FeatureMap full_rows_;
  Buffer<Term> other_rows_;
};

}  // namespace sepset
