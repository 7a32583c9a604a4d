#pragma once

#include <cstddef>

#include "sepset/graph/support/memory.hpp"
#include "sepset/inference/chain_set.hpp"

namespace sepset {

// Up to this many labels, chains are put across the vector lanes. With more, labels fill them.
inline constexpr std::size_t max_bundled_labels = 12;

// Scaled probabilities are raised to this unless they are truly 0, so 0 always means forbidden.
inline constexpr double least_scaled = 1e-150;

enum class Plus { sum, max };

// Pieces of chains, one in each lane. Arrays end in [label][lane] unless they say otherwise.
struct Bundle {
  Tile tile;
  std::size_t labels = 0;
  const double* log_transitions = nullptr;
  Buffer<double> scaled_transitions;  // exp(score - transition_peak), as [from][to].
  double transition_peak = 0;

  Buffer<double> log_states;  // [row]
  Buffer<double> openings;    // [opening]: for transfer(), scores to add to the first row.
  Buffer<double> messages;    // [opening]: the log message at each piece's last position.

  Buffer<double> rows;         // [row]: scaled state scores, then messages, then marginals.
  Buffer<double> sums;         // [row]: what came in to the next row.
  Buffer<double> log_totals;   // [lane]: log Z, or the best score.
  Buffer<double> pair_counts;  // [from][to][lane], added to.
  Buffer<double> best_labels;  // [row][lane]

  [[nodiscard]] std::size_t row_size() const { return labels * tile.lanes; }
};

// A row of `stride` numbers for each position from `first` on.
struct Window {
  double* rows;
  std::size_t first;
  std::size_t stride;

  [[nodiscard]] double* row(std::size_t position) const {
    return rows + (position - first) * stride;
  }
};

struct BundleKernels {
  std::size_t lanes;
  // Whether no score is NaN or +inf. The count is a multiple of the lanes.
  bool (*are_valid)(const double* scores, std::size_t count);
  // One message for each of `labels` openings. Every piece has two positions or more.
  void (*transfer)(Bundle&, Plus);
  void (*log_partitions)(Bundle&);
  void (*marginals)(Bundle&);
  // Writes the label of each position into `path`.
  void (*best_paths)(Bundle&, Label* path);

  void (*tile_to_window)(const Tile&, std::size_t labels, const double* numbers, const Window&);
  void (*window_to_tile)(const Tile&, std::size_t labels, const Window&, double* numbers);
};

const BundleKernels& bundle_kernels();

}  // namespace sepset
