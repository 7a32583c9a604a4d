#pragma once

#include <span>
#include <vector>

#include "chain/trellis.hpp"
#include "pairwise/plan.hpp"

namespace sepset::pairwise {

// A table in the forms that the sweeps read. Its rows are padded with their first entry, which
// changes neither the least nor the largest entry of a product.
template <class T>
struct LoadedTable {
  State rows = 0;
  State columns = 0;
  std::size_t stride = 0;
  Trellis<T>::Matrices logs;
  Trellis<T>::Matrices scaled;  // exp(score - peak)
  T peak = 0;
};

// The graph that is being solved, and its messages. Every array of T is made of rows of `stride`.
template <class T>
struct Workspace {
  const Plan* plan = nullptr;
  std::span<const T> potentials;

  // Tables outlive a call, since the next graph often has the same ones. They are found by the
  // number of rows between their start and the end of the potentials.
  std::vector<LoadedTable<T>> known_tables;
  std::vector<std::uint32_t> known_at;  // 1 more than the index, or 0.
  std::vector<std::uint32_t> tables;    // The index of each of the plan's.
  std::vector<const T*> matrices;       // By Slot::matrix, in the present space.

  Buffer<T> log_scores;  // Of each variable, padded with -inf.
  Buffer<T> scaled_scores;
  double shift = 0;  // What scaling has taken out of log Z.

  Buffer<T> incoming;  // By slot. The largest entry of each is the semiring's one.
  Buffer<T> peaks;     // One number a slot: what its message was divided by.
  Buffer<T> cavities;  // A variable's scores times its messages from all other edges.
  Buffer<T> scratch;   // Two rows.
};

enum class Arithmetic { scaled, log_sum, max_plus };

template <class T>
struct SweepRequest {
  bool forward = false;
  T* beliefs = nullptr;  // Unless it is null, each variable's go to its row.
  bool compare = false;  // Whether to measure how much they change.
  T damping = 0;         // The weight of the old message.
};

struct SweepResult {
  // Minus the Bethe free energy, less the shift, if there was no damping. After the backward sweep
  // of a forest that is log Z.
  double log_partition = 0;
  double change = 0;
  bool accurate = true;  // If not, scaled probabilities came near underflow.
};

// A factor's marginals, in proportion to exp(scale table(i, j) + left(i) + right(j)).
template <class T>
struct Softmax {
  const T* table;
  T scale;
  std::span<const T> left;
  std::span<const T> right;  // It can be read in whole vectors.
  std::size_t stride;
};

// The vectorised steps, for the processor in use.
template <class T>
struct Kernels {
  // Takes in the workspace's potentials. False if one is NaN or +inf.
  bool (*load)(Workspace<T>&);
  // Prepares the scores and the matrices for an arithmetic.
  void (*enter)(Workspace<T>&, Arithmetic);
  SweepResult (*sweep)(Workspace<T>&, Arithmetic, const SweepRequest<T>&);
  // After a forward sweep on scaled probabilities, adds to each table's place in `out`. False, with
  // nothing written, if they came near underflow.
  bool (*add_pair_marginals)(Workspace<T>&, T* out);
  // After a backward sweep of max-product, gives each variable its best state, given those before.
  void (*decode)(Workspace<T>&, State* assignment);
  void (*add_softmax)(const Softmax<T>&, Buffer<T>& scratch, T* out);
};

template <class T>
[[nodiscard]] const Kernels<T>& kernels();

}  // namespace sepset::pairwise
