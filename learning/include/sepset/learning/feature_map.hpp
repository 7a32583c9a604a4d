#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sepset/graph/support/memory.hpp"
#include "sepset/learning/problem.hpp"

namespace sepset {

// A sparse linear map from weights to each example's potentials, laid out for speed.
//
// Potentials come in rows of `stride`. A frequent feature adds a whole row of weights to a row of
// potentials, with vector instructions. The rest are entries, each of which adds one weight to one
// potential; they are listed flat, so that no branch depends on them.
struct FeatureMap {
  struct Entry {
    std::uint32_t potential;
    std::uint32_t weight;
  };
  // Where an example begins in row_sizes, dense and entries.
  struct Start {
    std::size_t row = 0;
    std::size_t dense = 0;
    std::size_t entry = 0;
  };

  std::size_t stride = 0;
  std::size_t num_weights = 0;
  // Every example's potentials end with a copy of this many weights, from the first on.
  std::size_t shared_weights = 0;

  std::vector<Start> starts = {{}};  // One more than there are examples.
  Buffer<std::uint32_t> row_sizes;   // How many dense terms each row has.
  Buffer<std::uint32_t> dense;       // The first weight of each.
  Buffer<Entry> entries;
  Buffer<float> dense_values;  // Both are empty if every value is 1.
  Buffer<float> entry_values;
  // A bit for each weight of a dense or shared row; 0 marks a gap, which must stay 0.
  std::vector<std::uint16_t> is_weight;

  std::vector<Problem::Band> bands;
  Buffer<float> curvature_hints;

  [[nodiscard]] bool has_values() const { return !dense_values.empty() || !entry_values.empty(); }
  [[nodiscard]] bool is_nonnegative() const;
  [[nodiscard]] std::size_t num_potentials(std::size_t example) const {
    return (starts[example + 1].row - starts[example].row) * stride + shared_weights;
  }

  // Joins the examples from firsts[i] to firsts[i + 1] into one, with one copy of the shared
  // weights.
  void join_examples(std::span<const std::size_t> firsts);
  // Cuts examples into equal parts of at most so many rows. There must be no shared weights, and
  // entries must be in order of row.
  void split_examples(std::size_t most_rows);

  // As Evaluator::potentials and Evaluator::adjoint.
  template <class T>
  void apply(std::size_t example, const T* weights, T threshold, T* potentials) const;
  template <class T>
  void add_adjoint(std::size_t example, const T* values, T scale, T* weights) const;
  // As Evaluator::tracked_adjoint. Rows of `values` that are all 0 cost next to nothing.
  template <class T>
  void add_tracked_adjoint(std::size_t example, const T* values, T* weights,
                           std::vector<WeightRun>& changed) const;

  // |A^T change|^2, as if no feature occurred twice in the example.
  [[nodiscard]] double squared_adjoint(std::size_t example, const float* change) const;

  void prefetch(std::size_t example) const;
  // The weights of dense terms are mostly in cache anyway, and so is all of a small model.
  void prefetch_weights(std::size_t example, const auto* weights) const {
    if (num_weights < 150000) return;
    for (std::size_t k = starts[example].entry; k < starts[example + 1].entry; ++k) {
      __builtin_prefetch(weights + entries[k].weight, 0, 2);
    }
  }
};

}  // namespace sepset
