#pragma once

#include <cstdint>

#include "grid/layout.hpp"
#include "grid/pair_costs.hpp"
#include "local/kernels.hpp"

namespace sepset::local {

// The arrays of a run on a grid, each with its rows for a block. An engine sets those that it uses.
template <class T>
struct GridView {
  const GridLayout* layout;
  const PairCosts<T>* pairs;
  const T* unary;    // [label]: minus the costs, with the largest at 0.
  const T* weights;  // [direction]
  GridOrder order = GridOrder::forward;

  // BP: [slot][label], or [slot] log odds for two labels. TRW-S: [direction][label].
  T* messages = nullptr;
  T* new_messages = nullptr;  // The same array.
  T* beliefs = nullptr;       // [label]. Gibbs adds to them, unless they are null.
  T* states = nullptr;        // One row.
  T damping = 0;
  T floor = 0;
  T inverse_temperature = 1;
  std::uint64_t key = 0;  // A site's random number is a hash of the site and of this.

  T* edge_costs = nullptr;  // [direction]
};

// What one thread's kernels write on the way.
template <class T>
struct GridWorkspace : Workspace<T> {
  using Workspace<T>::Workspace;

  Buffer<T> joint;                  // [a][b], for the statistics of an edge.
  Buffer<T> recent_pairs;           // [a][b]; it goes into label_pairs before digits are lost.
  std::vector<double> label_pairs;  // Empty unless they are wanted.
};

// Each visits the blocks of a part, in the view's order. A value of log Z or of a score is the
// part's share, without the constant that was taken out of the unary costs.
template <class T>
using GridKernel = double (*)(const GridView<T>&, const GridPart&, GridWorkspace<T>&);

template <class T>
struct GridMarginalKernels {
  GridKernel<T> sum_product;  // Gives the residual.
  GridKernel<T> evaluate;     // Writes the beliefs, and gives log Z.
  GridKernel<T> mean_field;   // Gives the residual.
  GridKernel<T> field_bound;
  GridKernel<T> statistics;   // Of the messages or, without any, of independent beliefs.
  GridKernel<T> own_beliefs;  // Each pixel's distribution, were there no edges.
  GridKernel<T> own_states;   // A draw from it.
  GridKernel<T> gibbs;
};
template <class T>
[[nodiscard]] const GridMarginalKernels<T>& grid_marginal_kernels();

template <class T>
struct GridMapKernels {
  GridKernel<T> max_product;  // Gives the residual.
  GridKernel<T> decode_messages;
  GridKernel<T> dual;         // Gives the bound.
  GridKernel<T> decode_dual;  // Forward, after a sweep backward.
  GridKernel<T> score;        // Of the states.
};
template <class T>
[[nodiscard]] const GridMapKernels<T>& grid_map_kernels();

// The log-potential of a forbidden pair outside messages: hundreds add up to a finite number.
template <class T>
inline constexpr T forbidden_pair = std::numeric_limits<T>::lowest() * static_cast<T>(0x1p-44);

}  // namespace sepset::local
