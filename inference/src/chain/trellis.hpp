#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sepset/graph/chain.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/inference/chain_solver.hpp"

namespace sepset {

// Sum-product runs on scaled probabilities, and again on logs if those came near underflow.
enum class Space { scaled, log };

// Which sum-product messages stand.
enum class Messages { none, forward, both };

// A chain and its messages. Every array is made of rows of `stride` numbers.
template <class T>
struct Trellis {
  // Transition matrices as [matrix][from][to], and as [matrix][to][from] for the backward sweep.
  struct Matrices {
    Buffer<T> forward;
    Buffer<T> backward;
    bool has_forward = false;
    bool has_backward = false;
  };

  std::size_t length = 0;
  std::size_t labels = 0;
  std::size_t stride = 0;
  std::size_t num_matrices = 0;  // 1 if shared, else length - 1.

  Buffer<T> log_states;  // Padded with -inf, like the log transitions.
  Matrices log_transitions;
  Buffer<T> scaled_states;      // exp(score - the row's highest)
  Matrices scaled_transitions;  // exp(score - the matrix's highest)
  double transition_peaks = 0;  // The sum over the matrices of that highest score.

  // Empty, or the positions at which the independent chains of a batch begin, and the length.
  std::span<const std::size_t> batch;

  Messages messages = Messages::none;
  Space space = Space::scaled;
  double log_partition = 0;
  Buffer<T> incoming;       // The normalised message into each position from the left.
  Buffer<T> alpha;          // That, times the state score.
  Buffer<T> beta;           // The same from the right.
  Buffer<T> alpha_totals;   // Sum_j alpha(t, j), one number per position.
  Buffer<T> belief_totals;  // Sum_j incoming(t, j) beta(t, j), likewise.
  Buffer<T> scratch;
  Buffer<T> reachable;

  bool has_best = false;
  bool has_path = false;
  Buffer<T> best;  // The best score of a path up to (t, j), less a constant for each t.

  [[nodiscard]] std::size_t matrix_size() const { return labels * stride; }
  // From the matrix of one position to that of the next.
  [[nodiscard]] std::size_t matrix_step() const { return num_matrices == 1 ? 0 : matrix_size(); }
};

// The vectorised steps, for the processor in use. The trellis has at least one position.
template <class T>
struct ChainKernels {
  // Copies rows into the trellis's layout. False if a score is NaN or +inf.
  bool (*import_rows)(const Trellis<T>&, std::span<const T> from, std::size_t from_stride, T* to);
  // Whether `from` holds the log transitions that the trellis has already.
  bool (*has_transitions)(const Trellis<T>&, std::span<const T> from, std::size_t from_stride);
  void (*sum_product)(Trellis<T>&, Messages wanted);
  // For a batch, on scaled probabilities alone. False if they came near underflow.
  bool (*try_sum_product)(Trellis<T>&, Messages wanted);
  void (*max_product)(Trellis<T>&);
  void (*state_marginals)(const Trellis<T>&, std::size_t first, std::size_t count, T* out);
  void (*pair_marginals)(Trellis<T>&, bool summed, T* out);
  void (*successor_probabilities)(const Trellis<T>&, std::size_t t, Label from, T* out);
  // Fills path[0 .. t - 1] with the best way to reach path[t].
  void (*backtrack)(const Trellis<T>&, std::size_t t, Label* path);
};

template <class T>
const ChainKernels<T>& chain_kernels();

// The `count` best paths, given the first of them and the messages of max_product.
template <class T>
std::vector<Path> ranked_paths(const Trellis<T>& trellis, Path best, std::size_t count);

}  // namespace sepset
