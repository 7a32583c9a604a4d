#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "sepset/learning/feature_map.hpp"

namespace sepset {

// Weights as rows of (column, weight). Within a row the columns rise.
struct SparseRowsView {
  std::span<const std::uint32_t> starts;  // One more than there are rows.
  std::span<const std::uint16_t> columns;
  std::span<const float> values;
};

// Where sparse rows of weights stand in the optimiser's vector. A row is added to a row of
// potentials, so a busy one is laid out like that, with gaps. Rows go into bands by falling use,
// which keeps the busy ones in cache.
class RowPlacement {
 public:
  // Which weights exist.
  struct Pattern {
    Buffer<std::uint32_t> starts;
    Buffer<std::uint16_t> columns;
    Buffer<float> hints;  // The curvature_hint() of each row's weights.
  };
  // Rows that come first whatever their use.
  struct Leading {
    std::size_t rows;
    bool are_dense;
  };
  // A dense row's weight for column j is at first + j; a sparse row's k-th is at first + k.
  struct Place {
    std::uint32_t first;
    std::uint32_t entries : 31;  // 0 if dense.
    std::uint32_t dense : 1;
  };
  struct Rows {
    Buffer<std::uint32_t> starts;
    Buffer<std::uint16_t> columns;
    Buffer<float> values;
  };

  RowPlacement() = default;
  // `uses` says how often a pass reads each row.
  RowPlacement(Pattern pattern, std::span<const float> uses, std::size_t stride,
               Leading leading = {0, false});

  [[nodiscard]] const Pattern& pattern() const { return pattern_; }
  [[nodiscard]] std::span<const Place> places() const { return places_; }
  [[nodiscard]] std::size_t size() const { return pattern_.columns.size(); }  // Without gaps.
  [[nodiscard]] std::size_t vector_size() const { return bands_.back().end; }

  // Calls visit(column, place in the vector) for each weight of a row.
  void for_each_weight(std::size_t row, auto visit) const {
    const Place place = places_[row];
    for (std::size_t first = pattern_.starts[row], k = first; k < pattern_.starts[row + 1]; ++k) {
      visit(pattern_.columns[k], place.first + (place.dense ? pattern_.columns[k] : k - first));
    }
  }

  // A map onto these weights that has no examples yet.
  [[nodiscard]] FeatureMap empty_map() const;

  // The vector as rows, where a row could have width(row) columns.
  [[nodiscard]] Rows unpack(std::span<const double> weights,
                            const std::function<std::size_t(std::size_t)>& width) const;
  // The reverse. Weights that do not exist here are left out.
  [[nodiscard]] Buffer<double> pack(SparseRowsView rows) const;

 private:
  Pattern pattern_;
  std::size_t stride_ = 0;
  Buffer<Place> places_;
  std::vector<Problem::Band> bands_;
};

// Throws if a model would have more of something than 32 bits can number.
void require_countable(double count, std::string_view what);

}  // namespace sepset
