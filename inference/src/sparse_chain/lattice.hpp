#pragma once

#include <span>
#include <vector>

#include "chain/trellis.hpp"
#include "sepset/inference/state_graph.hpp"
#include "sparse_chain/lane_matrix.hpp"

namespace sepset {

// A chain over a StateGraph, and its messages. A row of states has `stride` numbers. A row of
// messages has `width`: one for the states, followed by one for the junctions.
template <class T>
struct Lattice {
  // A way into a state.
  struct Arrival {
    State from;
    std::uint32_t link;
  };

  const StateGraph* graph = nullptr;
  std::size_t stride = 0;
  std::size_t width = 0;
  // The entries of these two are the links, and then each state with its junction.
  LaneMatrix<T> forward;
  LaneMatrix<T> backward;
  std::vector<LaneMatrix<T>> from_tables;
  std::vector<LaneMatrix<T>> to_tables;
  Ragged<Arrival> arrivals;  // By label. After those of the states, a row for the chain's end.
  Buffer<T> start_scores;    // 0 or -inf.
  Buffer<T> end_scores;

  Buffer<T> links;  // Their scores, padded with -inf.
  T link_peak = 0;
  bool has_weights = false;  // Whether the matrices hold exp(score - link_peak).
  bool has_log_weights = false;

  std::size_t length = 0;
  Buffer<T> log_states;
  Buffer<T> scaled_states;  // exp(score - the row's highest)

  bool has_beliefs = false;
  Space space = Space::scaled;
  double log_partition = 0;
  T noise = 0;         // Probabilities up to this cannot be told from 0.
  Buffer<T> incoming;  // The message into each position from the left.
  Buffer<T> alpha;     // That, times the state score, over alpha_total.
  Buffer<T> beta;      // The same from the right. In the end, scaled so that incoming . beta = 1.
  Buffer<T> alpha_totals;
  Buffer<T> beta_totals;
  Buffer<T> beliefs;  // p(s_t = s)
  Buffer<T> scratch;

  bool has_best = false;
  Buffer<T> best;  // The best score of a path up to (t, s), less a constant for each t.
};

// The vectorised steps, for the processor in use. The lattice has at least one position.
template <class T>
struct SparseChainKernels {
  std::size_t lanes;
  // False if a score is NaN or +inf.
  bool (*is_valid)(std::span<const T> scores);
  void (*score_states)(Lattice<T>&, std::span<const std::span<const T>> tables);
  void (*sum_product)(Lattice<T>&);
  void (*max_product)(Lattice<T>&);
  void (*table_marginals)(const Lattice<T>&, std::size_t table, T* out);
  void (*link_marginals)(Lattice<T>&, T* out);
  double (*probability)(Lattice<T>&, std::size_t first, std::span<const std::uint8_t> allowed);
};

template <class T>
const SparseChainKernels<T>& sparse_chain_kernels();

// The `count` best paths, given the messages of max_product. Throws Impossible if there is none.
template <class T>
std::vector<Path> ranked_paths(const Lattice<T>& lattice, std::size_t count);
template <class T>
double log_score(const Lattice<T>& lattice, const Path& path);

}  // namespace sepset
