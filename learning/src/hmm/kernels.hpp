#pragma once

#include <cstddef>

#include "sepset/graph/support/memory.hpp"
#include "sepset/inference/chain_set.hpp"
#include "sepset/learning/hmm/observations.hpp"

namespace sepset {

// A tile of numbers, and the densities that might have emitted them. Scores and weights are laid
// out as [row][density][lane].
struct NumberTile {
  const double* values;  // [row][dimension][lane]
  std::size_t rows;
  std::size_t dimensions;
  std::size_t densities;
  const double* means;  // [density][dimension]
};

// A tile of symbols. Their tables have a row for each symbol, and then one for missing symbols.
struct SymbolTile {
  const Tile& tile;
  const Symbol* symbols;  // Of all positions.
  Symbol num_symbols;
  std::size_t states;
  std::size_t stride;  // Of the rows. A spare vector follows the last.
};

// What is summed for each density and dimension, with d = x - mean: w, w d and w d^2.
inline constexpr std::size_t num_moments = 3;

struct EmissionKernels {
  void (*look_up)(const SymbolTile&, const double* table, double* scores);
  void (*add_to_table)(const SymbolTile&, const double* marginals, double* table);

  // Copies the tile's values into `room`.
  NumberTile (*gather)(const HmmObservations&, const Tile&, std::span<const double> means,
                       Buffer<double>& room);

  // These two leave out each missing value. `log_peaks` is [density][dimension].
  void (*diagonal_scores)(const NumberTile&, const double* whiteners, const double* log_peaks,
                          double* scores);
  // Without the log factorials.
  void (*poisson_scores)(const NumberTile&, const double* log_rates, double* scores);
  // It gives 0 if any value is missing. `log_peaks` is [density].
  void (*full_scores)(const NumberTile&, const double* whiteners, const double* log_peaks,
                      double* scores);

  // From [row][state][component][lane] to [row][state][lane], by log-sum-exp.
  void (*mix)(const double* components, std::span<const double> log_weights, std::size_t count,
              std::size_t rows, double* scores);
  // Replaces the scores of the components with their shares of the marginals.
  void (*share_out)(double* components, std::span<const double> log_weights, std::size_t count,
                    std::size_t rows, const double* marginals);

  // Adds to sums[density][dimension][moment], leaving out each missing value.
  void (*add_moments)(const NumberTile&, const double* weights, double* sums);
  // Adds w d_i d_j to sums[density][i][j], for j < i and neither of them missing.
  void (*add_cross_moments)(const NumberTile&, const double* weights, double* sums);
};

const EmissionKernels& emission_kernels();

}  // namespace sepset
